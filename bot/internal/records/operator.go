package records

// Nonce names the mark on an operator's request that has been used.
func Nonce(forge, nonce string) Key[Seen] { return Key[Seen]("nonce/" + forge + "/" + nonce) }
