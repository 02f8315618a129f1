package jsontext

import "sluice/internal/swar"

// keyGuesses remembers, by the hash of a key, the key that came after it last
// time. Logs repeat their keys in the same order, and confirming a guess is two
// comparisons, where finding a key's end is a search.
type keyGuesses [512]keyGuess

// keyGuess is up to 16 bytes of the form "key": that have been found valid.
type keyGuess struct {
	words, masks [2]uint64
	length       int // 0 if there is none
	hash         uint32
}

func (gs *keyGuesses) after(hash uint32) *keyGuess {
	if gs == nil {
		return nil
	}
	return &gs[hash%uint32(len(gs))]
}

// isAt needs 16 bytes of text from i on.
func (g *keyGuess) isAt(text string, i int) bool {
	return swar.Load(text, i)&g.masks[0]^g.words[0]|swar.Load(text, i+8)&g.masks[1]^g.words[1] == 0
}

func (g *keyGuess) learn(text string, i int, name string) {
	if n := len(name) + 3; g != nil && n <= 16 && i+16 <= len(text) {
		g.masks = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
		g.words, g.length, g.hash = [2]uint64{swar.Load(text, i) & g.masks[0], swar.Load(text, i+8) & g.masks[1]}, n, keyHash(name)
	}
}
