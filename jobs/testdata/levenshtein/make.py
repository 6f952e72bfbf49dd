"""Writes this folder's inputs, and their answers by rapidfuzz 4.0.1: python3 make.py"""
import random

from rapidfuzz.distance import Levenshtein

SCRIPTS = ["abet", "aéñß", "дожь", "水火木金", "🙂🙃a"]
LENGTHS = [1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 32, 33, 64, 65, 130]
random.seed(1)


def misspell(word):
    for _ in range(random.randrange(4)):
        at = random.randrange(len(word))
        word = word[:at] + random.choice(["", "a", "ж", "xé"]) + word[at + 1 :] or "z"
    return word


def write(name, lines):
    with open(name, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in lines)


drawn = ["".join(random.choices(random.choice(SCRIPTS), k=n)) for n in LENGTHS + LENGTHS[:8] * 12]
random.shuffle(drawn)
dictionary = list(dict.fromkeys(drawn))
words = [misspell(word) for i, word in enumerate(dictionary) if len(word) > 9 or i % 4 == 0]
rows = ["word,nearest,distance"]
for word in words:
    ranked = sorted((Levenshtein.distance(word, known), line) for line, known in enumerate(dictionary))
    rows += [f"{word},{dictionary[line]},{distance}" for distance, line in ranked[:3]]
write("dictionary.txt", dictionary)
write("words.txt", words)
write("top3.csv", rows)
