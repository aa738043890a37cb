"""Tables as text, however they are punctuated and laid out."""
