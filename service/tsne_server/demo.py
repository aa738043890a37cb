"""`tsne up --demo`: the bundled digits, embedded through the API as any caller would."""

import shlex

import click
import httpx

from tsne_core.digits import CREDIT, DIGITS_CSV
from tsne_jobs.settings import Settings
from tsne_server.address import local_url


def run_demo(settings: Settings) -> None:
    url, token = local_url(settings), next(iter(settings.owners_by_token), None)
    response = httpx.post(
        f"{url}/v1/jobs",
        params={"name": "Handwritten digits", "wait": 60},
        content=DIGITS_CSV.read_bytes(),
        headers={"Authorization": f"Bearer {token}"} if token else {},
        timeout=70,
        trust_env=False,
    )
    job = response.json()
    if job["status"] != "succeeded":
        reason = (job.get("error") or job).get("detail", f"Its job is still {job['status']}.")
        click.echo(f"The demo did not finish. {reason}", err=True)
        return
    seconds = response.elapsed.total_seconds()
    key = ' -H "Authorization: Bearer $TSNE_API_KEY"' if token else ""
    upload = shlex.quote(f"@{DIGITS_CSV}")
    click.echo(
        f"\nEmbedded {job['input']['n_rows']:,} handwritten digits in {seconds:.1f} s.\n({CREDIT})\n\n"
        f"  Try it in 3-D:  curl '{url}/v1/jobs?n_components=3'{key} --data-binary {upload}\n"
        f"  Coordinates:    {url}/v1/jobs/{job['id']}/result?format=csv\n"
        f"  See the map:    {url}/#/jobs/{job['id']}\n"
    )
