"""`phasm push` and `pull` against MLflow's own server, checked with its Python client."""

import hashlib
import http.client
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from contextlib import closing
from pathlib import Path

from model_files import MODEL, REPORT, contents, edited, store, trained, with_code
from servers import PASSWORD, RemoteTest, Reply


def start_server(home, listener):
    """The application that `mlflow server --app-name basic-auth` runs, on a socket of ours."""
    (home / "auth.ini").write_text(
        "[mlflow]\ndefault_permission = READ\ndatabase_uri = sqlite:///auth.db\n"
        f"admin_username = admin\nadmin_password = {PASSWORD}\n"
    )
    settings = {
        "MLFLOW_AUTH_CONFIG_PATH": "auth.ini",
        "MLFLOW_FLASK_SERVER_SECRET_KEY": "test",
        "_MLFLOW_SGI_NAME": "uvicorn",
        "_MLFLOW_SERVER_FILE_STORE": "sqlite:///mlflow.db",
        "_MLFLOW_SERVER_ARTIFACT_ROOT": "mlflow-artifacts:/",
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": str(home / "artifacts"),
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
    }
    words = ["--factory", "mlflow.server.auth:create_app", "--fd", str(listener.fileno())]
    return subprocess.Popen(
        [sys.executable, "-m", "uvicorn", *words, "--log-level", "warning"],
        cwd=home,
        env={**os.environ, **settings},
        pass_fds=[listener.fileno()],
    )


def forward(method, path, body=None, headers=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=250)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return Reply(response.read(), response.status)


def setUpModule():
    global client, home, port
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        del os.environ[name]
    home = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true", HOME=str(home))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        server = start_server(home, listener)
    unittest.addModuleCleanup(server.wait)
    unittest.addModuleCleanup(server.kill)

    import mlflow
    from werkzeug.security import generate_password_hash

    assert forward("GET", "/health").status == 200
    # Every request hashes the password, which by default is meant to be slow.
    with closing(sqlite3.connect(home / "auth.db")) as database, database:
        quick = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
        database.execute("UPDATE users SET password_hash = ?", [quick])
    os.environ.update(
        MLFLOW_TRACKING_URI=f"http://127.0.0.1:{port}",
        MLFLOW_TRACKING_USERNAME="admin",
        MLFLOW_TRACKING_PASSWORD=PASSWORD,
        MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
        no_proxy="*",
    )
    client = mlflow.MlflowClient()


class Server(RemoteTest):
    def setUp(self):
        super().setUp()
        self.url = self.settings["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{port}"
        self.name = self.id().rpartition(".")[2]
        self.folder = self.copy_golden(self.name)
        self.elsewhere = ["--dir", self.home / "elsewhere"]

    def proxy(self, spoil):
        """`spoil` gets each request, and a function that puts it to the server."""

        def answer(request):
            parts = request.method, request.path, request.body, request.headers
            return spoil(request, lambda: forward(*parts))

        return self.serve(answer).url

    def runs(self):
        return client.search_runs([client.get_experiment_by_name(self.name).experiment_id])

    def versions(self):
        return client.search_model_versions(f"name = '{self.name}'")

    def test_the_python_client_sees_what_was_pushed(self):
        result, _ = self.remote("push", self.name, "--alias", "champion")
        version = client.get_model_version_by_alias(self.name, "champion")
        self.assertEqual((version.version, version.run_id), ("1", result["run_id"]))
        self.assertEqual(version.tags, {"phasm.sha256": hashlib.sha256(MODEL).hexdigest()})
        run = client.get_run(version.run_id)
        self.assertEqual(run.info.status, "FINISHED")
        expected = {"layers": "2", "width": "8", "activation": "silu", "promise": "0.9"}
        expected["training.steps"] = str(REPORT["training"]["steps"])
        self.assertLessEqual(expected.items(), run.data.params.items())
        self.assertEqual(run.data.metrics["answered"], REPORT["promise"]["answered"] / 116)
        for output in REPORT["outputs"]:
            self.assertEqual(run.data.metrics[f"rmse.{output['name']}"], output["rmse"])
        losses = client.get_metric_history(version.run_id, "tuning_loss")
        curve = REPORT["trials"][0]["curve"]
        self.assertEqual([loss.value for loss in losses], [point[2] for point in curve])
        files = Path(client.download_artifacts(version.run_id, "", self.home))
        self.assertEqual((files / "model/model.safetensors").read_bytes(), MODEL)
        self.assertIn("<svg", (files / "report.html").read_text())

    def test_a_pull_follows_the_alias_and_adds_each_file_once(self):
        self.remote("push", self.name, "--alias", "champion")
        store(self.folder, 2, trained(seed=2))
        self.assertIn("without a report", self.remote("push", self.name)[1])
        pulled = self.home / "elsewhere" / self.name

        def pull(suffix):
            result, _ = self.remote("pull", self.name + suffix, *self.elsewhere)
            info = self.info(self.name, *self.elsewhere)
            self.assertEqual((info["current"]["version"], info["ready"]), (result["model"], True))
            return result["registered_version"], result["model"], result["added"]

        self.assertEqual(pull("@champion"), (1, 1, True))
        self.assertEqual((pulled / "models/1.safetensors").read_bytes(), MODEL)
        before = contents(pulled)
        self.assertEqual(pull("@1"), (1, 1, False))
        self.assertEqual(contents(pulled), before)
        self.assertEqual(pull(""), (2, 2, True))
        self.assertEqual(pull("@champion"), (1, 1, False))
        result, _ = self.remote("push", self.name, "--alias", "champion")
        self.assertEqual((result["added"], len(self.runs()), len(self.versions())), (False, 2, 2))
        self.assertEqual(pull("@champion"), (2, 2, False))
        self.assertIn(
            f"pulled from {self.url}, version 1 of {self.name}@champion\n",
            self.phasm("info", self.name, *self.elsewhere)[0],
        )

    def test_failures_leave_the_current_model_in_place(self):
        store(self.folder, 2, trained(seed=3))
        run = self.remote("push", self.name)[0]["run_id"]
        (self.folder / "models/2.safetensors").unlink()
        for word in ("absent", "absent@champion", f"{self.name}@champion", f"{self.name}@2"):
            self.assertRegex(self.failure("pull", word), "not found.*`phasm push` it first")
        for command in ("push", "pull"):
            message = self.failure(command, self.name, MLFLOW_TRACKING_PASSWORD="not sesame")
            self.assertRegex(message, "status 401.*refused the credentials")
            message = self.failure(command, self.name, MLFLOW_TRACKING_USERNAME="")
            self.assertRegex(message, "status 401.*set MLFLOW_TRACKING_USERNAME")
            message = self.failure(command, self.name, MLFLOW_TRACKING_URI=self.dead_address())
            self.assertRegex(message, "connect.*gave up after 3 tries")
        (artifact,) = home.glob(f"artifacts/*/{run}/artifacts/model/*")
        good = artifact.read_bytes()
        for damaged in (good[:-1] + bytes([good[-1] ^ 1]), good[:100], b"", trained(seed=4)):
            artifact.write_bytes(damaged)
            self.assertIn("is damaged: its SHA-256", self.failure("pull", self.name))
        artifact.unlink()
        self.assertIn("cannot download", self.failure("pull", self.name))
        artifact.write_bytes(good)
        self.assertEqual(self.remote("pull", self.name)[0]["model"], 2)

    def test_lost_replies_and_a_busy_server_make_no_duplicates(self):
        tries = Counter()

        def spoil(request, ask):
            tries[request.method, request.path] += 1
            match tries[request.method, request.path]:
                case 1:
                    return Reply(b"<html>", 429 if len(tries) % 2 else 503)
                case 2:
                    ask()
                    return None
            return ask()

        self.settings["MLFLOW_TRACKING_URI"] = self.proxy(spoil)
        self.remote("push", self.name, "--alias", "champion")
        creations = [count for (_, path), count in tries.items() if path.endswith("/create")]
        self.assertEqual(creations, [2] * 4)
        (run,), (version,) = self.runs(), self.versions()
        self.assertEqual((run.info.status, version.run_id), ("FINISHED", run.info.run_id))
        self.assertEqual(len(client.get_metric_history(run.info.run_id, "answered")), 1)
        self.assertTrue(self.remote("pull", f"{self.name}@champion", *self.elsewhere)[0]["added"])

    def test_a_push_that_broke_off_registers_nothing_and_is_resumed(self):
        url = self.proxy(lambda request, ask: Reply(b"", 507) if request.method == "PUT" else ask())
        self.assertIn("cannot upload", self.failure("push", self.name, MLFLOW_TRACKING_URI=url))
        self.assertEqual(
            ([run.info.status for run in self.runs()], self.versions()), (["FAILED"], [])
        )
        self.remote("push", self.name)
        self.assertEqual([run.info.status for run in self.runs()], ["FINISHED"])

    def test_a_server_that_ignores_filters_does_not_mix_up_two_models(self):
        def spoil(request, _):
            request.path = re.sub("filter=[^&]*", "filter=", request.path)
            request.body = re.sub(rb'"filter":"[^"]*",', b"", request.body)
            headers = {**request.headers, "Content-Length": str(len(request.body))}
            return forward(request.method, request.path, request.body, headers)

        self.remote("push", self.name)
        store(self.folder, 2, trained(seed=7))
        self.remote("push", self.name, MLFLOW_TRACKING_URI=self.proxy(spoil))
        self.assertEqual(len({version.run_id for version in self.versions()}), 2)

    def test_names_stay_text_and_metrics_outnumber_a_batch(self):
        name = 'θ\'s "net" & name=x #1? %41 `a` + ../b'
        names = ["θ", "φ", "../x", "a b", "x" * 300, *(f"y{i}" for i in range(330))]
        figures = {"worst_error": 1, "within_tolerance": 1}
        outputs = [{"name": name, "rmse": i, **figures} for i, name in enumerate(names)]
        store(self.folder, 2, edited(report=json.dumps({"outputs": outputs})))
        named = ["--registered-name", name]
        run = client.get_run(self.remote("push", self.name, *named, "--alias", "a")[0]["run_id"])
        self.assertEqual(client.get_experiment(run.info.experiment_id).name, name)
        self.assertEqual(len(run.data.metrics), 3 * len(names))
        self.assertFalse(self.remote("push", self.name, *named)[0]["added"])
        result, _ = self.remote("pull", "local@a", *named)
        self.assertEqual((result["name"], result["registered_name"]), ("local", name))

    def test_a_version_in_the_server_s_own_storage_is_fetched_through_it(self):
        """Python registers it, without a digest, from a path that phasm must not open."""
        experiment = client.create_experiment(self.name, str(home / "private"))
        run = client.create_run(experiment).info
        source = Path(run.artifact_uri)
        source.mkdir(parents=True)
        (source / "model.safetensors").write_bytes(with_code())
        client.create_registered_model(self.name)
        self.assertIn("has no versions", self.failure("pull", self.name))
        client.create_model_version(self.name, str(source), run.run_id)
        result, errors = self.remote("pull", self.name)
        self.assertTrue(result["holds_code"])
        self.assertRegex(errors, "(?s)without a SHA-256.*TorchScript code, which was not run")
        shutil.rmtree(source)
        errors = self.remote("push", self.name, status=1)[1]
        self.assertRegex(errors, "(?s)would run PyTorch code.*--serve-artifacts")
        self.assertFalse(source.exists())


if __name__ == "__main__":
    unittest.main()
