"""docker/'s files against their real validators, on loopback. `./dev manifests` runs this."""

import os
import secrets
import socket
import unittest
from pathlib import Path

import yaml
from harness import SOURCE, Case, wait_until

DOCKER = SOURCE / "docker"
AGONES_INSTALL = os.environ.get("AGONES_INSTALL")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Compose(Case):
    def test_compose_accepts_the_file_and_refuses_a_misspelling(self):
        self.call("docker-compose", "-f", DOCKER / "compose.yaml", "config", "-q")
        text = (DOCKER / "compose.yaml").read_text().replace("depends_on", "depend_on")
        misspelt = self.write("compose.yaml", text)
        refusal = self.call("docker-compose", "-f", misspelt, "config", "-q", status=None)
        self.assertIn("depend_on", refusal.stderr)


class Kubernetes(Case):
    def start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.start(
            *("etcd", "--data-dir=etcd", f"--initial-cluster=default={peers}"),
            *(f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"),
            *(f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"),
        )
        return clients

    def setUp(self):
        super().setUp()
        port, token = free_port(), secrets.token_hex()
        self.write("tokens.csv", f"{token},checker,1,system:masters\n")
        self.call("openssl", "genrsa", "-out", "accounts.key", 2048)
        server = self.start(
            *("kube-apiserver", f"--etcd-servers={self.start_etcd()}", "--cert-dir=certificates"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
            *(f"--secure-port={port}", "--endpoint-reconciler-type=none"),
            *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC"),
            *("--service-account-key-file=accounts.key", "--service-account-issuer=checker"),
            *("--service-account-signing-key-file=accounts.key",),
            *("--disable-admission-plugins=ServiceAccount",),
        )
        # An empty configuration keeps kubectl away from the user's own clusters.
        self.connection = [
            *(f"--kubeconfig={self.write('kubeconfig', '')}", "--cache-dir=cache"),
            *(f"--server=https://127.0.0.1:{port}", f"--token={token}"),
            "--certificate-authority=certificates/apiserver.crt",
        ]

        def is_ready():
            self.assertIsNone(server.status, server)
            return self.kubectl("get", "namespace", "default", status=None).status == 0

        wait_until(is_ready, "the API server")

    def kubectl(self, *arguments, **options):
        return self.call("kubectl", *self.connection, *arguments, **options)

    def validate(self, text, field):
        """Accepts the text, and refuses it once `field` is misspelt."""
        apply = ("apply", "--dry-run=server", "--validate=strict", "-f", "-")
        self.kubectl(*apply, stdin=text)
        refusal = self.kubectl(*apply, stdin=text.replace(field, field + "x"), status=1)
        self.assertIn(field + "x", refusal.stderr)

    def test_the_job_and_the_fleets_pod(self):
        self.validate((DOCKER / "verify-job.yaml").read_text(), "completionMode")
        fleet = yaml.safe_load((DOCKER / "fleet.yaml").read_text())
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "server"}}
        self.validate(yaml.dump(pod | fleet["spec"]["template"]["spec"]["template"]), "fsGroup")

    @unittest.skipUnless(AGONES_INSTALL, "pass the install.yaml of an Agones release")
    def test_the_fleet(self):
        documents = yaml.load_all(Path(AGONES_INSTALL).read_text(), yaml.CSafeLoader)
        definitions = [d for d in documents if d and d["kind"] == "CustomResourceDefinition"]
        self.kubectl("create", "-f", "-", stdin=yaml.dump_all(definitions, Dumper=yaml.CSafeDumper))
        self.kubectl("wait", "--for=condition=Established", "crd/fleets.agones.dev")
        self.validate((DOCKER / "fleet.yaml").read_text(), "portPolicy")


if __name__ == "__main__":
    unittest.main()
