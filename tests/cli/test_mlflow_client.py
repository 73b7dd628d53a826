"""`phasm pull` against mocks: what it sends to whom, and what it makes of bad replies."""

import base64
import hashlib
import json
import ssl
import subprocess
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from harness import PHASM
from model_files import MODEL, contents, edited, store, trained
from servers import PASSWORD, RemoteTest, Reply

BASIC = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()


class Client(RemoteTest):
    def setUp(self):
        super().setUp()
        self.model = trained(seed=5)
        self.uri = "mlflow-artifacts:/1/run/artifacts/model"
        self.download = lambda: Reply(self.model)
        self.server = self.serve(self.registry)
        self.settings["MLFLOW_TRACKING_URI"] = self.server.url

    def registry(self, request):
        if "/model-versions/get?" in request.path:
            tag = {"key": "phasm.sha256", "value": hashlib.sha256(self.model).hexdigest()}
            return Reply({"model_version": {"version": "7", "tags": [tag]}})
        if "/get-download-uri?" in request.path:
            return Reply({"artifact_uri": self.uri})
        return self.download()

    def pull(self, **settings):
        return self.remote("pull", "golden@7", **settings)

    def refused(self, **settings):
        return self.failure("pull", "golden@7", **settings)

    def sent(self, server, header="Authorization"):
        values = {request.headers.get(header) for request in server.requests}
        server.requests.clear()
        return values

    def test_each_kind_of_credential_is_sent_and_none_is_kept(self):
        self.pull(MLFLOW_TRACKING_TOKEN="sesame")
        self.assertEqual(self.sent(self.server), {BASIC})
        self.settings["MLFLOW_TRACKING_PASSWORD"] = ""
        self.pull(MLFLOW_TRACKING_TOKEN="sesame")
        self.assertEqual(self.sent(self.server), {"Bearer sesame"})
        self.model = trained(seed=6)
        uri = self.server.url.replace("//", f"//admin:{quote(PASSWORD, safe='')}@") + "/prefix/"
        self.pull(MLFLOW_TRACKING_URI=uri)
        self.assertEqual({r.path[:12] for r in self.server.requests}, {"/prefix/api/"})
        self.assertEqual(self.sent(self.server), {BASIC})
        self.assertNotIn(b"sesame", b"".join(contents(self.home).values()))
        self.pull(MLFLOW_WORKSPACE="team")
        self.assertEqual(self.sent(self.server, "X-MLFLOW-WORKSPACE"), {"team"})

    def test_another_host_gets_no_credentials(self):
        other = self.serve(lambda _: Reply(self.model))
        self.download = lambda: Reply(b"", 307, {"Location": f"{other.url}/file?key=sesame"})
        for uri in (self.uri, other.url, other.url.replace("http", "mlflow-artifacts") + "/a"):
            self.uri = uri
            for password in (PASSWORD, ""):
                self.pull(MLFLOW_TRACKING_TOKEN="sesame", MLFLOW_TRACKING_PASSWORD=password)
                self.assertEqual(self.sent(other), {None})
        other.answer = lambda _: Reply(b"", 403)
        self.assertIn("got no credentials", self.refused())
        other.requests.clear()
        self.server.answer = lambda _: self.download()
        self.assertIn(f"redirects to {other.url};", self.refused())
        self.assertEqual(other.requests, [])

    def test_a_registry_may_be_a_server_of_its_own(self):
        registry = self.serve(self.registry)
        self.assertEqual(self.pull(MLFLOW_REGISTRY_URI=registry.url)[0]["server"], registry.url)
        self.assertEqual((len(registry.requests), len(self.server.requests)), (2, 1))

    def test_a_message_that_quotes_credentials_is_not_shown(self):
        for message in (f"bad {PASSWORD}", BASIC):
            self.download = lambda text=message: Reply({"error_code": "X", "message": text}, 400)
            self.assertTrue(self.refused().endswith("status 400"))

    def test_bad_usage_and_settings_contact_nobody(self):
        address = self.server.url.removeprefix("http://")
        uris = ["databricks", f"file://{self.home}", address, f"ftp://a:sesame@{address}"]
        uris += [f"http://{address}/sesame@{address}", f"http://{address}?token=sesame"]
        for uri in uris:
            self.assertIn("is not the address", self.refused(status=2, MLFLOW_TRACKING_URI=uri))
        for name, value in {
            "MLFLOW_TRACKING_URI": "",
            "MLFLOW_TRACKING_TOKEN": "sesame\r\nHeader: 1",
            "MLFLOW_TRACKING_AUTH": "kubernetes",
            "MLFLOW_TRACKING_INSECURE_TLS": "maybe",
            "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "-1",
            "MLFLOW_HTTP_REQUEST_TIMEOUT": "2 minutes",
        }.items():
            self.assertIn(name, self.refused(status=2, **{name: value}))
        for words in ("pull", "pull ../x", "pull golden@", "pull golden@0", "pull golden@a/b"):
            self.failure(*words.split(), status=2)
        for alias in ("latest", "3", "v3", "a&b"):
            message = self.failure("push", "golden", f"--alias={alias}", status=2)
            self.assertIn("cannot be an alias", message)
        store(self.folder, 2, edited(promise_kept="false"))
        self.assertIn("did not keep", self.failure("push", "golden", "--version", 2))
        self.assertEqual(self.server.requests, [])

    def test_a_model_that_would_not_answer_is_not_stored(self):
        for self.model, cause in [
            (b"<html>" * 9, "is not a safetensors file"),
            (MODEL[:-1] + bytes([MODEL[-1] ^ 1]), "checksum does not match"),
            (edited(version="2"), "upgrade phasm"),
            (edited(promise_kept="false"), "did not keep its promise"),
        ]:
            self.assertIn(cause, self.refused())
        self.model = trained(seed=5)
        binding = self.folder / "binding.json"
        binding.write_text(binding.read_text().replace('"mass"', '"weight"'))
        self.assertRegex(self.refused(), '"mass".*"weight".*replace binding.json')

    def test_the_digest_is_right_at_every_length_of_its_last_block(self):
        for size in (0, 1, 55, 56, 63, 64, 119, 120):
            self.model = bytes(range(size))
            self.assertNotIn("SHA-256", self.refused())

    def test_replies_are_bounded_and_never_taken_as_paths(self):
        self.download = lambda: Reply(b"", 302, {"Location": f"file://{self.folder}/binding.json"})
        self.assertIn("not an http or https address", self.refused())
        self.download = lambda: Reply(b"", 302, {"Location": "/again"})
        self.assertIn("redirects", self.refused())
        self.uri = "mlflow-artifacts:/../../../../admin"
        self.assertIn("not what MLflow would give", self.refused())
        self.server.answer = lambda _: Reply(b" " * (17 << 20))
        self.assertIn("over the limit of 16 MiB", self.refused())
        odd = [b"", b"<html>", b"[" * 9999, [], {}, {"model_version": {"version": "../1"}}]
        for body in odd:
            self.server.answer = lambda _, body=body: Reply(body)
            self.assertIn("not what MLflow would give", self.refused())
            self.assertIn("not what MLflow would give", self.failure("push", "golden"))

    def test_only_what_may_pass_is_retried(self):
        for status in (408, 429, 500, 502, 503, 504, 400, 401, 404, 501):
            self.server.answer = lambda _, status=status: Reply(b"<html>", status)
            self.server.requests.clear()
            self.assertIn(f"status {status}", self.refused())
            self.assertEqual(len(self.server.requests), 1 if status in (400, 401, 404, 501) else 3)

    def test_retries_back_off_or_wait_as_told(self):
        cut = Reply(self.model[:100], 200, {"Content-Length": len(self.model)})
        replies = [cut, None, Reply(b"", 503), Reply(b"", 429, {"Retry-After": 1})]
        self.download = lambda: replies.pop(0) if replies else Reply(self.model)
        self.settings["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "4"
        *retries, _ = self.pull(MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR="0.05")[1].splitlines()
        self.assertEqual([line.split()[-2] for line in retries], ["0.0", "0.1", "0.2", "1.0"])

    def test_a_silent_server_times_out(self):
        done = threading.Event()
        self.addCleanup(done.set)
        self.server.answer = lambda _: done.wait() and None
        self.settings["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
        self.assertIn("gave up after 1 try", self.refused(MLFLOW_HTTP_REQUEST_TIMEOUT="1"))

    def test_pulls_at_the_same_time_store_one_version(self):
        together = threading.Barrier(4)

        def download():
            together.wait(200)
            return Reply(self.model)

        self.download = download
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda _: self.pull()[0], range(4)))
        self.assertEqual(sorted(result["added"] for result in results), [False] * 3 + [True])
        self.assertEqual(self.info("golden")["versions"], [1, 2])

    def test_the_record_of_a_pull_belongs_to_one_file(self):
        self.pull()
        pulled = {"server": self.server.url, "registered_name": "golden", "registered_version": 7}
        self.assertEqual(self.info("golden")["history"][1]["lineage"]["pulled"], pulled)
        store(self.folder, 2, MODEL)
        self.assertEqual(self.info("golden")["history"][1]["lineage"], {"made": "trained"})

    def test_a_folder_without_a_binding_is_warned_of_another_one(self):
        binding = json.loads((self.folder / "binding.json").read_text().replace('"mass"', '"m"'))
        (self.folder / "binding.json").unlink()
        self.assertNotIn("warning", self.pull()[1])
        self.model = edited(binding=json.dumps(binding))
        self.assertIn("for another binding than model 2", self.pull()[1])

    def test_tls_is_verified_both_ways_and_never_left(self):
        pem, key = self.home / "certificate.pem", self.home / "key.pem"
        words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        words += " -addext subjectAltName=IP:127.0.0.1"
        command = ["openssl", *words.split(), "-out", pem, "-keyout", key]
        subprocess.run(command, check=True, capture_output=True)
        key.write_text(key.read_text() + pem.read_text())
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(key)
        self.settings["MLFLOW_TRACKING_URI"] = self.serve(self.registry, tls).url
        self.assertIn("set MLFLOW_TRACKING_SERVER_CERT_PATH", self.refused())
        self.pull(MLFLOW_TRACKING_INSECURE_TLS="True")
        self.settings["MLFLOW_TRACKING_SERVER_CERT_PATH"] = str(pem)
        self.pull()
        tls.load_verify_locations(pem)
        tls.verify_mode = ssl.CERT_REQUIRED
        self.refused()
        self.settings["MLFLOW_TRACKING_CLIENT_CERT_PATH"] = str(key)
        self.pull()
        other = self.serve(self.registry, tls)
        self.uri = other.url
        self.refused()
        self.uri = self.server.url
        self.assertIn("would leave TLS", self.refused())
        self.assertEqual(other.requests + self.server.requests, [])

    def test_other_commands_do_not_load_libcurl(self):
        self.assertNotIn("curl", subprocess.check_output(["ldd", PHASM], text=True))


if __name__ == "__main__":
    unittest.main()
