package gate.lib

unit_names := ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"]

# size writes a number of bytes for people, as in "7.5 GiB".
size(bytes) := "over 1,024 PiB" if bytes >= bits.lsh(1, 60)

size(bytes) := sprintf("%s %s", [number(bytes / bits.lsh(1, 10 * power)), unit_names[power]]) if {
	bytes < bits.lsh(1, 60)
	power := count([step | some step in [1, 2, 3, 4, 5]; bytes >= bits.lsh(1, 10 * step)])
}

# number writes an amount for people, as in "0.5" or "1,000,000".
number(amount) := "over 10^18" if amount > 1000000000000000000

number(amount) := trim_suffix(sprintf("%d.%d", [floor(tenths / 10), tenths % 10]), ".0") if {
	amount < 1000
	tenths := round(amount * 10)
}

number(amount) := strings.reverse(concat(",", regex.find_n(`\d{1,3}`, digits, -1))) if {
	amount >= 1000
	amount <= 1000000000000000000
	digits := strings.reverse(format_int(amount, 10))
}
