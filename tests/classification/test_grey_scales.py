"""The same pictures give the same answers, whatever type of array or file holds them."""

import json

import numpy as np
import pytest
from PIL import Image

import statewise as sw
from statewise_studies.frame.generated_images import generate_faces

FACES = generate_faces(2, 2)
BYTES = [FACES.load(name).astype(np.uint8) for name in FACES.names]
TYPES = {
    "uint8": lambda image: image,
    "uint16": lambda image: image.astype(np.uint16) * 257,
    "float to 1": lambda image: (image / 255).astype(np.float32),
    "float to 255": lambda image: image.astype(np.float32),
    "float to 65535": lambda image: image.astype(np.float32) * 257,
    "int32 to 255": lambda image: image.astype(np.int32),
    "int32 to 65535": lambda image: image.astype(np.int32) * 257,
}


def trained(images):
    return sw.HMMClassifier(features="dct", n_states=1, emission="gaussian-diag").fit(images, FACES.labels)


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("doors"), {}
    for name, convert in TYPES.items():
        found[name] = list(map(convert, BYTES))
        suffix = "png" if name.startswith("uint") else "tif"
        found[f"{name} in files"] = [folder / f"{name} {i}.{suffix}" for i in range(len(BYTES))]
        for image, path in zip(found[name], found[f"{name} in files"], strict=True):
            Image.fromarray(image).save(path)
    found["mixed"] = [found[name][i] for i, name in enumerate(["float to 1", "uint16 in files", "uint8", "uint16"])]
    return found


@pytest.mark.parametrize("door", ["uint8", "uint16", "uint16 in files", "float to 1", "int32 to 255 in files", "mixed"])
def test_any_door_for_training_goes_with_any_for_testing(doors, door, tmp_path):
    expected = trained(BYTES).predict_log_proba(BYTES)
    trained(doors[door]).save(tmp_path / "classifier.json")
    classifier = sw.load(tmp_path / "classifier.json")
    for name, images in doors.items():
        np.testing.assert_allclose(classifier.predict_log_proba(images), expected, 1e-4, 1e-6, err_msg=name)


def test_an_unusual_range_is_not_rescaled_for_one_darker_image():
    images = [image * (3.0 if i else 1.5) for i, image in enumerate(BYTES)]  # as a camera of 10 bits might give
    classifier = trained(images)
    features = classifier.trained.observer.features
    expected = [model.log_likelihood(features.extract(images[0])) for model in classifier.models_.values()]
    np.testing.assert_allclose(classifier.log_likelihoods(images[:1])[0], expected)


def test_a_file_without_a_grey_scale_takes_levels_as_they_come(doors, tmp_path):
    path, images = tmp_path / "classifier.json", doors["float to 1"]
    classifier = trained(images)
    classifier.save(path)
    content = json.loads(path.read_text())
    del content["grey_scale"]
    path.write_text(json.dumps(content))
    np.testing.assert_array_equal(sw.load(path).log_likelihoods(images), classifier.log_likelihoods(images))
    assert (sw.load(path).log_likelihoods(BYTES) < 100 * classifier.log_likelihoods(images).min()).all()


def test_later_pages_get_a_note(tmp_path):
    first, *rest = map(Image.fromarray, BYTES)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=rest)
    classifier = trained([tmp_path / "stack.tif", *BYTES[1:]])
    assert classifier.notes_ == ("Only the first page or frame was read: image 0.",)
    np.testing.assert_array_equal(classifier.log_likelihoods(BYTES), trained(BYTES).log_likelihoods(BYTES))
