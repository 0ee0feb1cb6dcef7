"""The tree as a picture: laid out once as plain marks, which SVG, matplotlib and the report all draw."""
