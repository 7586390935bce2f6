"""The methods of Serdyukov et al. (2009), and of Hauff and Houben (2012)."""
