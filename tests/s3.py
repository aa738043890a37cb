"""A real S3-compatible server, SeaweedFS, on loopback."""

import json
import shutil
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from socket import create_server

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.stack import Program, environment, wait_for

WEED = shutil.which("weed")
KEY, SECRET, BUCKET = "tests", "a/secret", "arrays"
SERVERS = ("master", "volume", "filer", "s3")


class SeaweedFS:
    def __init__(self, folder):
        self.folder = folder
        with ExitStack() as sockets:
            self.ports = {
                f"{server}.{kind}": sockets.enter_context(create_server(("127.0.0.1", 0))).getsockname()[1]
                for server in SERVERS
                for kind in ("port", "port.grpc")
            }
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"

    def url(self, prefix, secret="a%2Fsecret"):
        """It names the endpoint and the keys, so that boto3 looks for them nowhere else."""
        return f"s3://{KEY}:{secret}@{BUCKET}/{prefix}?endpoint={self.endpoint}&region=us-east-1"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        identity = {
            "name": KEY,
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        flags = self.ports | {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.electionTimeout": "100ms",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 100,
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.ip.bind": "127.0.0.1",
            "s3.config": self.folder / "s3.json",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [WEED, "server", *(f"-{name}={value}" for name, value in flags.items())]
        self.program = Program(command, environment(), self.folder / "weed.log")
        try:
            wait_for(self._takes_writes, 120)
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        self.program.popen.kill()
        self.program.popen.wait()
        for server in SERVERS:  # No flag moves these.
            Path(f"/tmp/seaweedfs-{server}-grpc-{self.ports[f'{server}.port.grpc']}.sock").unlink(
                missing_ok=True
            )

    def _takes_writes(self):
        assert self.program.popen.poll() is None, self.program.output()
        client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            config=Config(retries={"total_max_attempts": 1}),
        )
        with closing(client), suppress(BotoCoreError, ClientError):
            with suppress(client.exceptions.BucketAlreadyExists, client.exceptions.BucketAlreadyOwnedByYou):
                client.create_bucket(Bucket=BUCKET)
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
        return None
