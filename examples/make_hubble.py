"""Make hubble_scene.csv and hubble_patch.csv. Needs scikit-image.

The scene is the 200 brightest sources in NASA's Hubble eXtreme Deep Field, which is in the public
domain. The patch is cut from the picture, turned by 40°, given pixel noise, and searched for its 12
brightest sources afresh, so its points are measured apart from the scene's.
"""

from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import color, data, feature

CENTRE, RADIUS, ANGLE = (520, 430), 170, 40  # row and column; pixels; degrees


def brightest_sources(picture, count):
    """Their x and y, with y upwards."""
    smooth = ndimage.gaussian_filter(picture, 2.5)
    rows, columns = feature.peak_local_max(smooth, min_distance=6, num_peaks=count).T
    return np.column_stack([columns, len(picture) - 1 - rows])


def main():
    sky = color.rgb2gray(data.hubble_deep_field())
    patch = sky[tuple(slice(centre - RADIUS, centre + RADIUS) for centre in CENTRE)]
    patch = ndimage.rotate(patch, ANGLE, reshape=False)
    patch += np.random.default_rng(0).normal(0, 0.1, patch.shape)
    for name, points in (
        ("scene", brightest_sources(sky, 200)),
        ("patch", brightest_sources(patch, 12)),
    ):
        path = Path(__file__).with_name(f"hubble_{name}.csv")
        np.savetxt(path, points, "%d", ",", header="x,y", comments="")


if __name__ == "__main__":
    main()
