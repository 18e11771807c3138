"""Text, images, audio and video as vectors. Decoders and encoders load only when used."""
