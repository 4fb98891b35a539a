"""From a problem and its settings to results. It knows nothing of click or of processes."""
