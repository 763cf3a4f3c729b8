"""Finding and decoding images."""

from workbench.data.images.formats import IMAGE_SUFFIXES
from workbench.data.images.picture import Picture, load_picture, load_rgb

__all__ = ["IMAGE_SUFFIXES", "Picture", "load_picture", "load_rgb"]
