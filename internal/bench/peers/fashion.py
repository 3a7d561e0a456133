"""The whole job in scikit-learn: read Fashion-MNIST, train 784-256-128-10 for 10 epochs, score.

Usage: python fashion.py FOLDER
"""

import gzip
import sys
import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier


def read(part: str) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    with gzip.open(f"{sys.argv[1]}/{part}-images-idx3-ubyte.gz") as f:
        x = np.frombuffer(f.read(), np.uint8, offset=16).reshape(-1, 784) / np.float32(255)
    with gzip.open(f"{sys.argv[1]}/{part}-labels-idx1-ubyte.gz") as f:
        return x, np.frombuffer(f.read(), np.uint8, offset=8)


warnings.simplefilter("ignore")
model = MLPClassifier((256, 128), batch_size=128, max_iter=10, random_state=0).fit(*read("train"))
print(model.score(*read("t10k")))
