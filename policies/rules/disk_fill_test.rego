package gate.rules["disk-fill_test"]

import data.gate.mock

id := "disk-fill"

test_bytes_above_the_limit if mock.denies(id, mock.cost("written", 3072), "3 KiB; the limit is 2 KiB")

test_bytes_at_the_limit if mock.allows(id, mock.cost("written", 2048))

test_bytes_add_up if mock.denies(id, mock.cost_after("written", 2048, 1024), "3 KiB; the limit is 2 KiB")

test_only_the_write_that_crosses_is_reported if mock.allows(id, mock.cost_after("written", 3072, 1))

test_tmp_has_its_own_limit if mock.denies(id, mock.cost("written_tmp", 2048), "2 KiB to /tmp; the limit is 1 KiB")

test_tmp_at_its_limit if mock.allows(id, mock.cost("written_tmp", 1024))

test_a_sparse_file if mock.denies(id, mock.cost("sparse", 4096), "4 KiB; the limit is 2 KiB")

test_a_sparse_file_at_the_limit if mock.allows(id, mock.cost("sparse", 2048))

test_too_many_files if mock.denies(id, mock.cost("files", 101), "101 files; the limit is 100")

test_files_at_the_limit if mock.allows(id, mock.cost("files", 100))

test_extreme_nesting if mock.denies(id, mock.cost("folder_depth", 501), "501 deep")

test_deep_nesting if mock.allows(id, mock.cost("folder_depth", 500))
