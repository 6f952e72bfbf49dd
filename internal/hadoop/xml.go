package hadoop

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// readFile adds a file's properties, in place of any with the same names.
func (s Site) readFile(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file struct {
		Properties []struct {
			Name       string `xml:"name"`
			Value      string `xml:"value"`
			ShortName  string `xml:"name,attr"`
			ShortValue string `xml:"value,attr"`
		} `xml:"property"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(fromUTF16(data)))
	decoder.CharsetReader = fromDeclared
	if err := decoder.Decode(&file); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s has no <configuration>", path)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, p := range file.Properties {
		if name := strings.TrimSpace(cmp.Or(p.Name, p.ShortName)); name != "" {
			s[name] = strings.TrimSpace(cmp.Or(p.Value, p.ShortValue))
		}
	}
	return nil
}

// fromUTF16 converts a text that begins with UTF-16's byte order mark, and leaves any other.
func fromUTF16(data []byte) []byte {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == 0xFEFF {
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = order.Uint16(data[2*i:])
			}
			return []byte(string(utf16.Decode(units)))
		}
	}
	return data
}

// fromDeclared converts Latin-1. A text in another encoding passes if it is sound as UTF-8, as ASCII is.
func fromDeclared(encoding string, input io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(input)
	if strings.EqualFold(encoding, "ISO-8859-1") {
		var converted []byte
		for _, b := range data {
			converted = utf8.AppendRune(converted, rune(b))
		}
		data = converted
	} else if !utf8.Valid(data) {
		return nil, errors.New("save the file as UTF-8")
	}
	return bytes.NewReader(data), err
}

// XML is one site file with all the properties.
func (s Site) XML() []byte {
	file := bytes.NewBufferString(xml.Header + "<configuration>\n")
	for _, name := range slices.Sorted(maps.Keys(s)) {
		file.WriteString("  <property><name>")
		xml.Escape(file, []byte(name))
		file.WriteString("</name><value>")
		xml.Escape(file, []byte(s[name]))
		file.WriteString("</value></property>\n")
	}
	file.WriteString("</configuration>\n")
	return file.Bytes()
}
