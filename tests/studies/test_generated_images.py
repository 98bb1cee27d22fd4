import numpy as np
import pytest

from statewise.features.registry import suggest_features
from statewise.readers.images import read_labelled_images, write_images
from statewise_studies.frame.generated_images import generate_faces, generate_shapes


@pytest.mark.parametrize(("generate", "kind"), [(generate_shapes, "contour"), (generate_faces, "dct")])
def test_a_set_follows_its_seed_and_survives_writing(tmp_path, generate, kind):
    images = generate(2, 3, seed=1)
    write_images(tmp_path, images.names, map(images.load, images.names))
    written = read_labelled_images(tmp_path)
    assert (written.names, written.labels) == (images.names, images.labels)
    np.testing.assert_array_equal(written.read(5), generate(2, 3, seed=1).read(5))
    assert not np.array_equal(written.read(5), generate(2, 3, seed=2).read(5))
    assert suggest_features(written.read(0)).kind == kind
