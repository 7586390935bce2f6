"""Parts that know nothing of photos: arrays, storage, threads, parameters and geometry."""
