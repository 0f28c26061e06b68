"""An outcome fitted by least squares."""
