"""One colour an emotion, for every chart."""

from kibun.emotions import EMOTIONS

# Okabe and Ito's colour-blind-safe set, with its yellow and black replaced by tones that show on light and dark pages.
COLOURS = dict(
    zip(EMOTIONS, ("#E0C22B", "#0072B2", "#E69F00", "#56B4E9", "#D55E00", "#009E73", "#CC79A7", "#7F7F7F"), strict=True)
)
VOLUME_COLOUR = "#9AA5B1"
