"""Everything that needs torch. Nothing that serves may import this package."""

from importlib.util import find_spec

from kibun.errors import KibunError

if not all(map(find_spec, ("torch", "transformers", "onnx"))):
    raise KibunError("Neural training needs the `train` extra. In Kibun's folder, run: pip install '.[train]'")
