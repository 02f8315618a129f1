package codec

// Framed returns o. Through it, the options of any source that embeds a Framing give that up.
func (o Framing) Framed() Framing { return o }
