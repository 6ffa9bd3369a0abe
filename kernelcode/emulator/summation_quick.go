package emulator

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// The steps of the short way. Each adds the products of one row of the first strips on the left with the 16 columns on
// the right. The columns do not wait for each other, so the host can overlap them. The products, and all that is scaled
// by a power of two, are exact, so a host that fuses operations gives the same bits. Adding 0 makes a zero positive.

// stripOfSums has the bits of singles.
type stripOfSums = [stripSize]uint32

// A power is a power of two, as the bits of a single. That of a product is below leastPower only if the product is zero.
type power int32

const (
	binade     power = 1 << 23
	one              = 127 * binade
	leastPower       = one - (addendRange+4)*binade
)

func powerOf(single uint32) power { return power(single & 0x7f800000) }

// unit returns the unit of the grid below p, and perUnit the inverse of that.
func (p power) unit() float32 { return math.Float32frombits(uint32(p - gridBits*binade)) }
func (p power) perUnit() float32 {
	return math.Float32frombits(2*uint32(one) + uint32(gridBits*binade-p))
}

// addStepAsCDNA2 is addAsCDNA2, for four products.
func addStepAsCDNA2(sums *stripOfSums, left, right []strip, row uint) {
	a, b, row := (*[4]strip)(left), (*[4]strip)(right), row%stripSize
	a0, a1, a2, a3 := a[0].values[row], a[1].values[row], a[2].values[row], a[3].values[row]
	for j, c := range sums[:] {
		sum := float32(a0*b[0].values[j]+a1*b[1].values[j]) + float32(a2*b[2].values[j]+a3*b[3].values[j])
		sums[j] = math.Float32bits(math.Float32frombits(c) + sum + 0)
	}
}

// raiseByFour raises each column's top to the powers of its first four products with a row.
func raiseByFour(tops *[stripSize]power, a, b *[4]strip, row uint) {
	row %= stripSize
	a0, a1, a2, a3 := a[0].powers[row], a[1].powers[row], a[2].powers[row], a[3].powers[row]
	for j, top := range tops[:] {
		tops[j] = max(top, a0+b[0].powers[j], a1+b[1].powers[j], a2+b[2].powers[j], a3+b[3].powers[j])
	}
}

// keptDigits has, by the bits of a total from the 32nd on, the mask that leaves it 32 digits.
var keptDigits = func() (masks [256]int8) {
	for i := range masks {
		masks[i] = -1 << bits.Len8(uint8(int8(i)^int8(i)>>7))
	}
	return masks
}()

// addStepAsCDNA3 is addAsCDNA3, for eight products.
func addStepAsCDNA3(sums *stripOfSums, left, right []strip, row uint) {
	const finer = 32 - gridBits
	var totals [stripSize]int64
	a, b, row, tops := (*[8]strip)(left), (*[8]strip)(right), row%stripSize, leastPowers
	raiseByFour(&tops, (*[4]strip)(a[:]), (*[4]strip)(b[:]), row)
	raiseByFour(&tops, (*[4]strip)(a[4:]), (*[4]strip)(b[4:]), row)
	a0, a1, a2, a3 := a[0].values[row], a[1].values[row], a[2].values[row], a[3].values[row]
	a4, a5, a6, a7 := a[4].values[row], a[5].values[row], a[6].values[row], a[7].values[row]
	for j := range totals {
		perUnit := tops[j].perUnit()
		units := func(a float32, k int) int64 { return int64(a * b[k].values[j] * perUnit) }
		totals[j] = units(a0, 0) + units(a1, 1) + units(a2, 2) + units(a3, 3) + units(a4, 4) + units(a5, 5) + units(a6, 6) + units(a7, 7)
	}
	for j, c := range sums[:] {
		top := max(tops[j], powerOf(c))
		addend := int64(math.Floor(float64(math.Float32frombits(c) * top.perUnit())))
		totals[j], tops[j] = totals[j]<<finer>>(min((top-tops[j])>>23, 63)&63)+addend<<finer, top
	}
	for j, total := range totals[:] {
		sums[j] = math.Float32bits(float32(total&int64(keptDigits[uint8(total>>32)])) * (tops[j] - finer*binade).unit())
	}
}

var leastPowers = func() (all [stripSize]power) {
	fill(all[:], leastPower)
	return all
}()

// addendBelow is how much lower the power of c counts on RDNA, whose grid lies further below c than below a product.
const addendBelow = (addendBits - gridBits) * binade

// addStepAsRDNA3 is rdnaSum.addAsRDNA3. Each negative product takes a unit off. Where c is negative it is each
// positive one that adds a unit, which comes to two units more.
func addStepAsRDNA3(sums *stripOfSums, left, right []strip, row uint) {
	const everyByte = 0x0101010101010101
	var negatives [stripSize]uint8
	a, b, row := (*[2]strip)(left), (*[2]strip)(right), row%stripSize
	sign0, sign1 := uint64(a[0].signs[row])*everyByte, uint64(a[1].signs[row])*everyByte
	countEight := func(j int) {
		order := binary.LittleEndian
		order.PutUint64(negatives[j:], (sign0^order.Uint64(b[0].signs[j:]))+(sign1^order.Uint64(b[1].signs[j:])))
	}
	countEight(0)
	countEight(8)
	a0, a1, power0, power1 := a[0].values[row], a[1].values[row], a[0].powers[row], a[1].powers[row]
	for j, c := range sums[:] {
		top := max(power0+b[0].powers[j], power1+b[1].powers[j], powerOf(c)-addendBelow)
		perUnit := top.perUnit()
		total := int32(math.Float32frombits(c)*perUnit) + int32(a0*b[0].values[j]*perUnit) + int32(a1*b[1].values[j]*perUnit)
		if sums[j] = math.Float32bits(float32(total+int32(c>>31)*2-int32(negatives[j])) * top.unit()); top < leastPower {
			sums[j] = 0 // every term is zero
		}
	}
}

// pairSpread is how far the exponents of two products of 22 bits may lie apart, for their sum to fit a double.
const pairSpread = 53 - 22 - 1

// addStepAsRDNA4 is rdnaSum.addAsRDNA4. The larger product of a pair lies on the pair's grid. So to cut the other off
// there, and then their sum on a coarser grid, is to cut off their exact sum.
func addStepAsRDNA4(sums *stripOfSums, left, right []strip, row uint) {
	a, b, row, tops := (*[4]strip)(left), (*[4]strip)(right), row%stripSize, leastPowers
	raiseByFour(&tops, a, b, row)
	a0, a1, a2, a3 := a[0].values[row], a[1].values[row], a[2].values[row], a[3].values[row]
	for j, c := range sums[:] {
		top := max(tops[j], powerOf(c)-addendBelow)
		perUnit := float64(top.perUnit())
		total := math.Floor((float64(a0*b[0].values[j])+float64(a1*b[1].values[j]))*perUnit) +
			math.Floor((float64(a2*b[2].values[j])+float64(a3*b[3].values[j]))*perUnit)
		if units := float64(math.Float32frombits(c)) * perUnit; units*units >= 1 {
			total += math.Floor(units)
		}
		sums[j] = math.Float32bits(float32(total)*top.unit() + 0)
	}
}
