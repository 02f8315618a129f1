// Package jvm has the habits of Java's library that Flume and Morphlines files depend on.
package jvm

import (
	"cmp"
	"unicode/utf16"
)

// shortZones are Java's own ids, which are not what the letters suggest: BST is Bangladesh.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // Java's id
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh",
}

// Zone returns the zone database's name for the zone that Java finds under id.
func Zone(id string) string { return cmp.Or(shortZones[id], id) }

// Bucket returns where a HashMap of n entries keeps a key, which decides the order in which it lists them.
func Bucket(key string, n int) int {
	var hash uint32
	var units [2]uint16
	for _, r := range key {
		for _, unit := range utf16.AppendRune(units[:0], r) {
			hash = 31*hash + uint32(unit)
		}
	}
	size := 16
	for n > size*3/4 {
		size *= 2
	}
	return int(hash^hash>>16) & (size - 1)
}
