"""The parameters that concern a job rather than its mathematics."""

from dataclasses import dataclass

from tsne_base.parameters import Choice, Flag, Number, Text, parameter

TEN_YEARS = 10 * 365 * 86_400
JOB_ID = Text(64)


@dataclass(frozen=True)
class JobOptions:
    """What any job takes, a transform included."""

    name: str | None = parameter(None, "Your own title for the job.", Text(200))
    ttl: int | str | None = parameter(
        None,
        "Seconds to keep the job once it has ended, or forever. "
        "By default it is kept 7 days, and using its map or its data renews that.",
        Number(1, TEN_YEARS, whole=True),
        Choice("forever"),
    )
    keep_data: bool = parameter(
        True, "false drops the input once the job ends, and with it transform and data_from.", Flag()
    )


@dataclass(frozen=True)
class FitJobOptions(JobOptions):
    data_from: str | None = parameter(None, "A job's id: use its data again, with no upload.", JOB_ID)
    align_to: str | None = parameter(
        None,
        "A job's id: keep that map's layout, matching rows by id, or else by equal values. "
        "Parameters that are not given are taken from that map.",
        JOB_ID,
    )
