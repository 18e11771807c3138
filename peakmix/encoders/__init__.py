"""From typed values to points: scaling, the autoencoder, and the embedding that they make."""
