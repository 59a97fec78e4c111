# Which tables and maps the config asks for, and the settings of each spatial stage.

SPATIAL = config["spatial"]
STATION_SETS = {entry["name"]: entry for entry in SPATIAL["datasets"]}
RULE_FORMATS = [".csv", ".md", ".tex"]
SMALL_TABLE_MB = 0.05
PLACES = {"csv": "places", "tif": "layers"}

TABLE = "results/spatial/{table}"
FOREST = f"{TABLE}/{{forest}}"


wildcard_constraints:
    table=one_of(STATION_SETS),
    forest=one_of(SPATIAL["fit_forest"]),
    scheme="random|blocks",
    fold=r"\d+|all",
    format=one_of(PLACES),


def both(path):
    return expand(path, forest=["rf_gls", "rf"], allow_missing=True)


def table_file(wildcards):
    return [STATION_SETS[wildcards.table].get("path")]


def table_settings(wildcards):
    entry = STATION_SETS[wildcards.table]
    own = {key: value for key, value in sorted(entry.items()) if key not in ("name", *PLACES.values())}
    return (
        own
        | {"path": location(entry), "units": [f"{name}={unit}" for name, unit in entry.get("units", {}).items()]}
        | SEED
    )


def forest_settings(wildcards):
    return {"settings": SPATIAL["fit_forest"][wildcards.forest], "all_rows": wildcards.forest == "predictor"} | SEED


def forests(*names):
    """Return the forests' settings for a stage that grows its own number of trees."""
    settings = {name: SPATIAL["fit_forest"][name].items() for name in names}
    return {
        "forests": {name: {key: value for key, value in own if key != "n_estimators"} for name, own in settings.items()}
    }


def fold_files(path, settings, **others):
    """Give each fold a job, but for a small table, whose folds take less time than starting Python does."""

    def files(wildcards):
        small = STATION_SETS[wildcards.table]["kind"] != "table" or size_mb(table_file(wildcards)) < SMALL_TABLE_MB
        return expand(path, table=wildcards.table, fold="all" if small else range(settings["folds"]), **others)

    return files


def fold_settings(settings, wildcards):
    return settings | {"fold": list(range(settings["folds"])) if wildcards.fold == "all" else wildcards.fold} | SEED


def validation_settings(wildcards):
    own = fold_settings(SPATIAL["cross_validate"], wildcards)
    return own | {"scheme": wildcards.scheme} | forests("rf", "rf_gls", "predictor")


def comparison_settings(wildcards):
    return fold_settings(SPATIAL["compare_rules"], wildcards) | forests("rf", "rf_gls")


def places_files(wildcards):
    entry = STATION_SETS[wildcards.table]
    return [entry.get("places")] if wildcards.format == "csv" else list(entry.get("layers", {}).values())


def places_settings(wildcards):
    entry = STATION_SETS[wildcards.table]
    if wildcards.format == "csv":
        return SPATIAL["map_places"] | {"places": entry.get("places"), "decimal": entry.get("decimal")}
    return SPATIAL["map_places"] | {
        "layer_names": list(entry.get("layers", {})),
        "layer_files": places_files(wildcards),
    }


def spatial_results():
    stages = (
        rules.evaluate_forests,
        rules.evaluate_rules,
        rules.shorten_rules,
        rules.tabulate_validation,
        rules.tabulate_comparison,
    )
    maps = [
        {"table": name, "format": suffix}
        for name, entry in STATION_SETS.items()
        for suffix, key in PLACES.items()
        if key in entry
    ]
    tables = [path.format(table=name) for name in STATION_SETS for one in stages for path in one.output]
    return tables + for_each(maps, rules.map_places.output.mapped)
