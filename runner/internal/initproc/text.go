//go:build linux && (amd64 || arm64)

package initproc

import "syscall"

// These stand in for os and strconv, which would hold this package back until the heavy ones are initialised.

func decimal(n int) string {
	digit := string(rune('0' + n%10))
	if n < 10 {
		return digit
	}
	return decimal(n/10) + digit
}

// numbersIn returns the runs of digits in a short file.
func numbersIn(path string) (numbers []int) {
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(file)
	text := make([]byte, 4<<10)
	n, _ := syscall.Read(file, text)
	inNumber := false
	for _, c := range text[:max(n, 0)] {
		digit := '0' <= c && c <= '9'
		if digit && !inNumber {
			numbers = append(numbers, 0)
		}
		if inNumber = digit; digit {
			numbers[len(numbers)-1] = numbers[len(numbers)-1]*10 + int(c-'0')
		}
	}
	return numbers
}

func writeFile(path, text string) error {
	file, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(file)
	_, err = syscall.Write(file, []byte(text))
	return err
}
