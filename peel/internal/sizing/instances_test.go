package sizing

import (
	"slices"
	"strings"
	"testing"
)

func TestInstanceTypesAsPeopleSaveThem(t *testing.T) {
	const plain = "name,cores,memory,price\nsmall,2,7.5GB,0.096\nlarge,16,64GiB,1.536\n"
	want := []instanceType{{"small", 2, 7.5e9, 0.096}, {"large", 16, 64 << 30, 1.536}}
	for name, text := range map[string]string{
		"plain":        plain,
		"Windows":      "\uFEFFName, Cores, Memory, Price\r\n\r\n small , 2, 7.5 GB, $0.096\r\n,,,\r\n\"large\",16,64\u00a0GiB,$1.536",
		"Windows-1252": "name;cores;memory;price\r\nsmall;2;7,5 GB;0,096 \x80\r\nlarge;16;64 GiB;1,536 \x80\r\n",
		"UTF-16":       "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(plain, ",", "\t"), ""), "\x00") + "\x00",
		"more columns": "Prices in May\nprice,zone,name,memory,cores\n0.096,a,small,7.5gb,2\n# 9,a,sold out,1GB,1\n1.536,b,large,64GiB,16\n",
	} {
		if got, err := readInstanceTypes(writeFile(t, text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestFaultsInInstanceTypes(t *testing.T) {
	const start = "name,cores,memory,price\n\ngood,2,4GB,1\n"
	for text, want := range map[string][]string{
		start + "a,0,4GB,1":           {"line 4", "(cores)", "whole number"},
		start + "a,2,16,1":            {"line 4", "(memory)", "unit"},
		start + `a,2,"1,952 GiB",1`:   {"line 4", "thousands or decimals"},
		start + "a,2,4GB,-1":          {"line 4", "(price)", "above 0"},
		start + "a,2,4GB,":            {"line 4", "(price)"},
		start + "a,2,,1":              {"line 4", "(memory)"},
		start + ",2,4GB,1":            {"line 4", "(name)"},
		start + "a,2,4GB,0,5":         {"line 4"},
		"name,cores,memory\na,2,4GB":  {"price"},
		"name,cores,memory,price\r\n": {"no instance types"},
		"":                            {"no instance types"},
	} {
		_, err := readInstanceTypes(writeFile(t, text))
		expectError(t, err, false, append(want, "types.csv")...)
	}
}
