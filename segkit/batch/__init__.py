"""Many files, whole, tiled or video: plan and check the outputs, then run one job per file."""
