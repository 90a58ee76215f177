package agg

import (
	"math/big"
	"math/rand"
	"testing"
)

func TestSquareRootAgreesWithTheLibrary(t *testing.T) {
	random, one := rand.New(rand.NewSource(1)), big.NewInt(1)
	var roots squareRoots
	for bits := range uint(260) {
		root := new(big.Int).Rand(random, new(big.Int).Lsh(one, bits))
		square := new(big.Int).Mul(root, root)
		for _, x := range []*big.Int{root, square, new(big.Int).Abs(new(big.Int).Sub(square, one))} {
			if got, want := roots.of(x), new(big.Int).Sqrt(x); got.Cmp(want) != 0 {
				t.Errorf("root of %v: got %v, want %v", x, got, want)
			}
		}
	}
}
