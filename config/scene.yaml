# An example of a hue scene. `robonaut-predict skill scene --hue` writes one from an image.
# background: empty.png
objects:
  red: {hue: [345, 12], min_saturation: 0.55, min_value: 0.15}
  green: {hue: [100, 160], min_saturation: 0.45, min_value: 0.15}
