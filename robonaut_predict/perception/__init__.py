"""From images to object features."""
