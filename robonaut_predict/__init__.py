"""Early grasp prediction, keyframe skills and execution monitoring."""

from pkgutil import extend_path

# The generated msg, srv and action modules are in the install space, also when this runs from source.
__path__ = extend_path(__path__, __name__)
