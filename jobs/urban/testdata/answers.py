"""Writes the answers in this folder with the packages of requirements.txt. Run it here, with sluice on the PATH."""
import csv
import itertools
import json
import math
import re
import subprocess
from collections import Counter, defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import shapely
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder
from prefixspan import PrefixSpan
from sklearn.cluster import DBSCAN
from sklearn.metrics.pairwise import haversine_distances

ROWS, CELL, TOP, MIN_POSTS, MIN_SHARE, RADIUS, MIN_POINTS, MIN_SUPPORT, MAX_LENGTH = 2000, 500, 2, 6, 0.1, 25, 5, 0.03, 3
ZONE, EARTH, STOP_WORDS = ZoneInfo("Pacific/Auckland"), 6371008.8, {"at", "the", "so", "and"}


def write(name, header, rows):
    with open(f"{name}.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def spot(post):
    """Whole numbers keep points that are in a line exactly so."""
    return round(post["longitude"] * 1e7), round(post["latitude"] * 1e7)


lines = subprocess.check_output(["sluice", "gen", "urban", "--rows", str(ROWS)]).splitlines()
posts = [post for post in map(json.loads, lines) if "latitude" in post]
cells, height = defaultdict(list), math.degrees(CELL / EARTH)
for post in posts:
    post["words"] = {*re.findall(r"\w+", post.get("text", "").lower()), *post.get("tags", [])} - STOP_WORDS
    latitude = (post["latitude"] // height + 0.5) * height
    width = height / math.cos(math.radians(latitude))
    cells[round(latitude, 7), round((post["longitude"] // width + 0.5) * width, 7)].append(post)

keywords = []
for centre, here in sorted(cells.items()):
    counts = sorted(Counter(word for post in here for word in post["words"]).items(), key=lambda c: (-c[1], c[0]))
    keywords += [(*centre, rank, word, n, n / len(here))
                 for rank, (word, n) in enumerate(counts[:TOP], 1) if n >= MIN_POSTS and n / len(here) >= MIN_SHARE]
write("keywords", "latitude longitude rank keyword posts share", keywords)

hulls, features = {}, []
for word in sorted({row[3] for row in keywords}):
    points = np.array([spot(post) for post in posts if word in post["words"]])
    metres = haversine_distances(np.radians(points[:, ::-1] / 1e7)) * EARTH
    found = DBSCAN(eps=RADIUS, min_samples=MIN_POINTS, metric="precomputed").fit(metres)
    cores, labels = found.core_sample_indices_, found.labels_
    if len(cores) == 0:
        continue
    # scikit-learn gives a border point to the first cluster that reaches it, and the job to the nearest.
    labels = np.where(labels < 0, -1, labels[cores[metres[:, cores].argmin(axis=1)]])
    clusters = [sorted(map(tuple, points[labels == label])) for label in range(labels.max() + 1)]
    largest = min(clusters, key=lambda cluster: (-len(cluster), cluster[0]))
    hulls[word] = shapely.MultiPoint(largest).convex_hull
    shape = shapely.orient_polygons(shapely.normalize(shapely.transform(hulls[word], lambda xy: xy / 1e7)))
    properties = {"keyword": word, "posts": len(points), "clusters": len(clusters), "cluster_posts": len(largest)}
    features.append({"type": "Feature", "properties": properties, "geometry": shapely.geometry.mapping(shape)})
with open("regions.geojson", "w") as file:
    body = ",\n".join(json.dumps(feature, separators=",:", ensure_ascii=False) for feature in features)
    file.write('{"type":"FeatureCollection","features":[\n' + body + "\n]}\n")

visits = defaultdict(list)
for post in posts:
    if inside := [(hull.area, word) for word, hull in hulls.items() if hull.covers(shapely.Point(spot(post)))]:
        at = datetime.fromisoformat(post["time"]).astimezone(ZONE)
        visits[post["user"], at.date()].append((at, min(inside)[1]))
days = {key: [word for word, _ in itertools.groupby(word for _, word in sorted(day))] for key, day in visits.items()}
write("trajectories", "user day regions", sorted((*key, " ".join(day)) for key, day in days.items()))


def write_patterns(name, found):
    rows = [(" ".join(words), len(words), n, n / len(days)) for n, words in found]
    write(name, "regions length trajectories support", sorted(rows, key=lambda row: (-row[2], row[0])))


encoder, routes = TransactionEncoder(), list(days.values())
table = pd.DataFrame(encoder.fit_transform(routes), columns=encoder.columns_)
sets = fpgrowth(table, MIN_SUPPORT, use_colnames=True, max_len=MAX_LENGTH)
write_patterns("sets", [(round(share * len(days)), sorted(words)) for share, words in sets.values])
miner = PrefixSpan(routes)
miner.maxlen = MAX_LENGTH
write_patterns("sequences", miner.frequent(math.ceil(MIN_SUPPORT * len(days))))
