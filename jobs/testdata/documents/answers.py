"""Writes answers/*.csv: each is a job's arguments, and the rows that other packages give.

    sluice gen bm25 --rows 120 --output /tmp/generated && python answers.py /tmp/generated

Last run with scikit-learn 1.9.1, SciPy 1.17.1, bm25s 0.3.17 and NumPy 2.4.6.
"""
import hashlib, json, struct, sys, unicodedata
from pathlib import Path

import bm25s
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_matrix
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_distances, cosine_similarity
from sklearn.preprocessing import normalize


def read(path):
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    if str(path).endswith(".jsonl"):
        return {d["id"]: d["text"] for d in map(json.loads, lines)}
    return {number: line for number, line in enumerate(lines, 1) if line}


def spaced_words(text):
    kept = (c if unicodedata.category(c).startswith(("L", "M", "Nd")) else " " for c in text.lower())
    return unicodedata.normalize("NFC", " ".join("".join(kept).split()))


def vectorizer(q=0, **limits):
    terms = dict(analyzer="char", ngram_range=(q, q)) if q else dict(token_pattern=r"\S+")
    return TfidfVectorizer(preprocessor=spaced_words, **terms, **limits)


def vectors(documents, **options):
    """The columns are in the job's order, which only the seeded start depends on."""
    v = vectorizer(**options)
    x = v.fit_transform(documents.values())
    order = np.argsort(v.idf_, kind="stable")
    return x[:, order].sorted_indices(), v.get_feature_names_out()[order]


def directions(x, labels, k):
    n = len(labels)
    return normalize(csr_matrix((np.ones(n), (labels, range(n))), (k, n)) @ x).toarray()


def kmeans(x, k, seed=1, rounds=20):
    """No package has spherical k-means, so this is Lloyd's loop on scikit-learn's cosines."""
    def rank(row):
        terms = b"".join(struct.pack(">If", *pair) for pair in zip(row.indices, row.data))
        return hashlib.sha256(struct.pack(">Q", seed) + terms).digest()
    distinct = {rank(row): i for i, row in enumerate(x)}
    centres = x[[distinct[r] for r in sorted(distinct)[:k]]].toarray()
    for _ in range(rounds):
        labels = cosine_similarity(x, centres).argmax(axis=1)
        centres[labels] = directions(x, labels, k)[labels]
    return cosine_similarity(x, centres).argmax(axis=1)


def hierarchical(x, k, method):
    labels = fcluster(linkage(squareform(cosine_distances(x), checks=False), method), k, "maxclust")
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def top_terms(x, names, labels, k, top):
    for cluster, centre in enumerate(directions(x, labels, k)):
        for rank, term in enumerate(np.lexsort((names, -centre))[:top], 1):
            yield cluster, rank, names[term], centre[term]


def bm25(documents, queries, top=10, k1=1.2, b=0.75, **options):
    v, ids = vectorizer(**options).fit(documents.values()), list(documents)
    terms = v.build_analyzer()
    index = bm25s.BM25(k1=k1, b=b, method="lucene", dtype="float64")
    index.index([terms(text) for text in documents.values()], show_progress=False)
    for query, text in queries.items():
        if asked := [term for term in terms(text) if term in v.vocabulary_]:
            scores = index.get_scores(asked)
            for rank, i in enumerate(np.argsort(-scores.round(12), kind="stable")[:top], 1):
                if scores[i] > 0:
                    yield query, rank, ids[i], scores[i]


def save(name, arguments, rows):
    lines = [arguments] + [",".join(f"{c:.12g}" if isinstance(c, float) else str(c) for c in row) for row in rows]
    Path("answers", name + ".csv").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    documents, queries = read(Path(sys.argv[1], "documents.jsonl")), read(Path(sys.argv[1], "queries.txt"))
    prose, questions = read("prose.txt"), read("questions.txt")
    x, names = vectors(documents)
    cluster = "textcluster --input documents.jsonl "
    save("kmeans", cluster + "--k 16", zip(documents, kmeans(x, 16)))
    save("kmeans-one-round", cluster + "--k 3 --seed 7 --iterations 1", zip(documents, kmeans(x, 3, 7, 1)))
    limited, _ = vectors(documents, q=3, min_df=3, max_df=0.5)
    save("kmeans-qgrams", cluster + "--k 9 --qgrams 3 --min-df 3 --max-df 0.5", zip(documents, kmeans(limited, 9)))
    for method in "average", "single", "complete":
        save(method, cluster + "--k 25 --method hierarchical --linkage " + method, zip(documents, hierarchical(x, 25, method)))
    save("terms", cluster + "--k 16 --top-terms 3 --terms", top_terms(x, names, kmeans(x, 16), 16, 3))
    pairs, _ = vectors(prose, q=2)
    save("prose-qgrams", "textcluster --input prose.txt --k 6 --qgrams 2 --method hierarchical", zip(prose, hierarchical(pairs, 6, "average")))
    search = "bm25 --input documents.jsonl --queries queries.txt"
    save("bm25", search, bm25(documents, queries))
    save("bm25-tuned", search + " --top 3 --k1 2 --b 0.3 --min-df 2 --max-df 0.6", bm25(documents, queries, 3, 2, 0.3, min_df=2, max_df=0.6))
    search = "bm25 --input prose.txt --queries questions.txt"
    save("bm25-prose", search, bm25(prose, questions))
    save("bm25-prose-qgrams", search + " --top 2 --qgrams 3", bm25(prose, questions, 2, q=3))
