# Which networks and trees the config asks for, and the settings of each CNN stage.

from urllib.parse import quote, unquote

from clearwood.cnn.datasets.categories import categories_of

CNN = config["cnn"]
IMAGE_SETS = {entry["name"]: entry for entry in CNN["datasets"]}
METHODS = ["paper", "exact"]

# A group is what one network is trained on: one category of PASCAL-Part or DET, and otherwise "all".
IMAGES = "results/cnn/{dataset}/{group}"
NETWORK = f"{IMAGES}/{{network}}"
CLASS = f"{NETWORK}/{{category}}"

TREES = [
    {
        "dataset": name,
        "group": label if entry["kind"] in published.CATEGORIES else "all",
        "network": network,
        "category": quote(label, safe=""),
    }
    for name, entry in IMAGE_SETS.items()
    for label in or_exit(categories_of, entry)
    for network in CNN["networks"]
]
SCORED = [tree | {"method": method} for tree in TREES for method in METHODS]
MEASURED = TREES + [tree | {"network": f"{tree['network']}-ordinary"} for tree in TREES if CNN["ordinary"]]


wildcard_constraints:
    dataset=one_of(IMAGE_SETS),
    group=r"\w+",
    network=r"\w+(-ordinary)?",
    category="[^/]+",
    method=one_of(METHODS),


def for_each(jobs, path):
    return [path.format(**job) for job in jobs]


def labels(jobs):
    return {key: [job[key] for job in jobs] for key in ("network", "dataset")}


def category(wildcards):
    return {"category": unquote(wildcards.category)}


def tree_title(wildcards):
    return f"{unquote(wildcards.category)} in {wildcards.dataset}, by {wildcards.network}"


def weights_settings(wildcards):
    return {"network": wildcards.network, "source": CNN["weights"].get(wildcards.network)}


def weights_file(wildcards):
    source = CNN["weights"].get(wildcards.network, "")
    return [] if source in ("torchvision", "matconvnet") or source.startswith("hf:") else [source]


def trunk_file(wildcards):
    return rules.fetch_weights.output.trunk.format(network=wildcards.network.removesuffix("-ordinary"))


def published_negatives(dataset):
    return ["downloads/negatives"] if dataset["kind"] in published.DOWNLOADS and "negatives" not in dataset else []


def image_downloads(wildcards):
    return downloads_of(IMAGE_SETS[wildcards.dataset]) + published_negatives(IMAGE_SETS[wildcards.dataset])


def image_files(wildcards):
    return [IMAGE_SETS[wildcards.dataset].get(key) for key in ("path", "negatives", "boxes", "landmarks")]


def image_settings(wildcards):
    entry = IMAGE_SETS[wildcards.dataset]
    own = {key: value for key, value in sorted(entry.items()) if key not in ("name", "part_names")}
    own |= {"path": location(entry), "negatives": entry.get("negatives") or published_negatives(entry)}
    return own | SEED | ({} if wildcards.group == "all" else {"categories": wildcards.group})


def training_settings(wildcards):
    return CNN["train_cnn"] | SEED | ({"recipe": "ordinary"} if wildcards.network.endswith("-ordinary") else {})


def part_names_file(wildcards):
    return [IMAGE_SETS[wildcards.dataset].get("part_names")]


def parts_settings(wildcards):
    return category(wildcards) | CNN["assign_parts"] | {"part_names": part_names_file(wildcards)[0]}


def tree_settings(wildcards):
    return (
        category(wildcards) | {"method": wildcards.method} | (CNN["merge_tree"] if wildcards.method == "exact" else {})
    )


def cnn_results():
    per_tree = [*rules.explain_images.output, *(rules.explain_photos.output if CNN["explain_photos"]["photos"] else [])]
    tables = [*rules.tabulate_trees.output, *rules.tabulate_filters.output] if TREES else []
    return tables + [file for path in per_tree for file in for_each(TREES, path)]
