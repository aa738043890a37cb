"""Jobs that version 0.1 stored. They stay as they are, and are brought up to date as they are read."""

from typing import Any

# It stored every option, whether it was given or not.
DEFAULTS = {
    **dict.fromkeys(
        ("perplexity", "init", "method", "max_iter", "learning_rate", "early_exaggeration"), "auto"
    ),
    "algorithm": "tsne",
    "n_components": 2,
    "metric": "euclidean",
    "exaggeration": 1,
    "dof": 1,
    "standardize": False,
    "pca_components": None,
    "random_state": 0,
}


def upgraded(document: dict[str, Any]) -> dict[str, Any]:
    options, params = document["given_options"], document["params"]
    given = without_defaults(options)
    if document["kind"] == "fit" and "init" not in options:  # starting points were kept apart
        given["init"] = params["init"]
    is_aligned = params.get("init") == "auto" or "alignment" in (document.get("quality") or {})
    if is_aligned:
        params = {**params, "align_to": document["parent_id"]}
    return {**document, "given": given, "params": params, "plan": None}


def without_defaults(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value != DEFAULTS.get(name)}
