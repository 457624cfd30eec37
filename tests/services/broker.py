"""A real Apache Kafka broker in KRaft mode, run from the jars that Maven fetches."""

import base64
import hashlib
import os
import secrets
import shutil
import tempfile
from pathlib import Path

from tests.services.server import MissingPartError, Server, free_port

_POM = Path(__file__).with_name("pom.xml")
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
# These start quickly and stay small, which matters more here than top speed.
_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m")

_PROPERTIES = """\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{address},SASL_SSL://{secure_address},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://{address},SASL_SSL://{secure_address}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
ssl.keystore.location=keystore.p12
ssl.keystore.password={password}
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{username}="{password}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
log.dirs=data
log.index.size.max.bytes=1048576
log.cleaner.dedupe.buffer.size=2097152
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=1000
broker.session.timeout.ms=6000
num.network.threads=1
num.io.threads=2
"""


class Broker(Server):
    """Listens in plain text at `address`, and with TLS and SASL at `secure_address`."""

    username = "kibun"

    def prepare(self):
        for program in ("java", "keytool"):
            if not shutil.which(program):
                raise MissingPartError(f"Kafka needs Java: no {program} was found")
        self._java = ["java", *_JVM, "-cp", str(self._jars() / "*")]
        self.address, self.secure_address = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.password = secrets.token_hex(12)
        self.certificate = self.folder / "broker.pem"
        (self.folder / "server.properties").write_text(
            _PROPERTIES.format(controller=free_port(), username=self.username, **vars(self))
        )
        keytool = ["keytool", *(f"-J{flag}" for flag in _JVM), "-keystore", "keystore.p12", "-storepass", self.password]
        self._run([*keytool, "-genkeypair", "-keyalg", "EC", "-dname", "CN=127.0.0.1", "-ext", "SAN=IP:127.0.0.1"])
        self._run([*keytool, "-exportcert", "-rfc", "-file", self.certificate])
        cluster = base64.b32encode(secrets.token_bytes(15)).decode()[:21] + "A"
        user = f"SCRAM-SHA-512=[name={self.username},password={self.password}]"
        options = ["-c", "server.properties", "-t", cluster, "--add-scram", user]
        self._run([*self._java, "kafka.tools.StorageTool", "format", *options])

    def start(self):
        self._launch([*self._java, "kafka.Kafka", "server.properties"], b"Kafka Server started")

    def _jars(self):
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kibun"
        jars = cache / f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}"
        if not jars.is_dir():
            if not (maven := shutil.which("mvn")):
                raise MissingPartError("Kafka's jars are fetched with Maven: no mvn was found")
            cache.mkdir(parents=True, exist_ok=True)
            fetched = Path(tempfile.mkdtemp(dir=cache))
            self._run(
                [maven, "-B", "-q", "-f", shutil.copy(_POM, self.folder), _COPY_JARS, f"-DoutputDirectory={fetched}"]
            )
            try:
                fetched.rename(jars)
            except OSError:  # Another run fetched them meanwhile.
                shutil.rmtree(fetched)
        return jars
