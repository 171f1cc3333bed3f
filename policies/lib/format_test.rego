package gate.lib_test

import data.gate.lib

test_size_takes_the_largest_unit_that_fits if {
	every bytes, written in {
		0: "0 bytes",
		1023: "1,023 bytes",
		1024: "1 KiB",
		1536: "1.5 KiB",
		800000000: "762.9 MiB",
		8000000000: "7.5 GiB",
		1099511627776: "1 TiB",
		1125899906842624: "1 PiB",
	} {
		lib.size(bytes) == written
	}
}

test_size_beyond_the_units if lib.size(1e300) == "over 1,024 PiB"

test_a_small_number_keeps_one_decimal if {
	[lib.number(amount) | some amount in [0, 0.5, 2.04, 2.26, 999]] == ["0", "0.5", "2", "2.3", "999"]
}

test_a_large_number_is_grouped if {
	[lib.number(amount) | some amount in [1000, 12345.4, 1e9]] == ["1,000", "12,345", "1,000,000,000"]
}

test_a_number_too_large_to_read if lib.number(1e19) == "over 10^18"
