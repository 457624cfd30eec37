FROM python:3.14-slim

# The trainer's image is built with EXTRAS=postgres,train, which adds torch.
ARG EXTRAS=postgres
COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY kibun /src/kibun
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[${EXTRAS}]" \
    && useradd --create-home kibun \
    && install --directory --owner kibun /home/kibun/.kibun

USER kibun
WORKDIR /home/kibun
ENTRYPOINT ["kibun"]
