package hadoop

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// configure writes files, given as names and contents, in a new HADOOP_CONF_DIR.
func configure(t *testing.T, files ...string) (folder string) {
	folder = t.TempDir()
	t.Setenv("HADOOP_CONF_DIR", folder)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// siteOf reads "name=value ...", where ~ is the prefix of the ResourceManager's names.
func siteOf(settings string) Site {
	site := Site{}
	for setting := range strings.FieldsSeq(strings.ReplaceAll(settings, "~", rmPrefix)) {
		name, value, _ := strings.Cut(setting, "=")
		site[name] = value
	}
	return site
}

func wantSaid(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, want one with %q", err, part)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const body = "<configuration>\r\n<!-- c -->\r\n<property>\r\n<name> a </name>\r\n<value>\r\n\té\r\n</value></property></configuration>\r\n"
	declare := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` + "\r\n" }
	little, big := "\xff\xfe", "\xfe\xff"
	for _, r := range declare("UTF-16") + body {
		little, big = little+string([]byte{byte(r), 0}), big+string([]byte{0, byte(r)})
	}
	for _, file := range []string{
		body, little, big,
		"\ufeff" + declare("UTF-8") + `<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>` + body,
		declare("ISO-8859-1") + strings.ReplaceAll(body, "é", "\xe9"),
		declare("US-ASCII") + strings.ReplaceAll(body, "é", "&#233;"),
		`<configuration><property name="a" value="é"/></configuration>`,
	} {
		configure(t, "core-site.xml", file)
		if site, err := LoadSite(); err != nil || !maps.Equal(site, Site{"a": "é"}) {
			t.Errorf("%q gives %q, %v", file, site, err)
		}
	}
	for _, file := range []string{"", "a=b", body[:60], declare("KOI8-R") + "<configuration>\xe9</configuration>"} {
		folder := configure(t, "hdfs-site.xml", file)
		_, err := LoadSite()
		wantSaid(t, err, filepath.Join(folder, "hdfs-site.xml"))
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("SITE", "east")
	got := siteOf("a=${b}/${none}/${env.SITE} b=${c} c=1 nested=${key${c}} key1=yes open=${c loop=${loop}${loop}${loop}").expanded()
	delete(got, "loop")
	if want := siteOf("a=1/${none}/east b=1 c=1 nested=yes key1=yes open=${c"); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestXMLReadsBack(t *testing.T) {
	want := Site{"a<b": "x & \"y\"\r\n]]> é", "empty": ""}
	configure(t, "core-site.xml", string(want.XML()))
	if got, err := LoadSite(); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBrokenYARNFileSparesHDFS(t *testing.T) {
	folder := configure(t, "core-site.xml", string(siteOf("a=b").XML()), "yarn-site.xml", "<")
	if site, err := LoadSite(); err != nil || site["a"] != "b" {
		t.Errorf("got %q, %v", site, err)
	}
	_, err := LoadYARNSite()
	wantSaid(t, err, filepath.Join(folder, "yarn-site.xml"))
}

func TestYARNKeepsToTheNamedFolder(t *testing.T) {
	home := t.TempDir()
	if err := os.Rename(configure(t, "yarn-site.xml", string(siteOf("~hostname=a").XML())), filepath.Join(home, "conf")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_HOME", home)
	_, err := LoadYARNSite()
	wantSaid(t, err, "HADOOP_CONF_DIR is "+os.Getenv("HADOOP_CONF_DIR"))
	t.Setenv("HADOOP_CONF_DIR", "")
	if _, err := LoadYARNSite(); err != nil {
		t.Error(err)
	}
}

func TestResourceManagers(t *testing.T) {
	for settings, want := range map[string]string{
		"~hostname=a":                        "[{a:8032 a:8030}]",
		"~hostname=::1":                      "[{[::1]:8032 [::1]:8030}]",
		"~address=a:1":                       "[{a:1 a:8030}]",
		"~hostname=a ~scheduler.address=b:2": "[{a:8032 b:2}]",
		"~hostname=a ~address=${~hostname}:1 hadoop.rpc.protection=privacy,authentication":    "[{a:1 a:8030}]",
		"~ha.enabled=TRUE ~ha.rm-ids=x,y ~hostname.x=a ~address.y=b ~scheduler.address.y=b:2": "[{a:8032 a:8030} {b:8032 b:2}]",

		"a=b":                     "must set yarn.resourcemanager.hostname or",
		"~hostname=0.0.0.0":       `hostname is "0.0.0.0"`,
		"~hostname=a:8032":        "with no port",
		"~address=${~hostname}:1": "not an address",
		"~address=http://a:8088":  "not an address",
		"~address=a:port":         "not an address",
		"~ha.enabled=true":        "rm-ids names no",
		"~ha.enabled=true ~ha.rm-ids=x ~hostname=a":           "hostname.x or",
		"~hostname=a hadoop.security.authentication=Kerberos": "Kerberos, which Sluice does not support",
		"~hostname=a hadoop.rpc.protection=privacy":           "hadoop.rpc.protection is privacy",
	} {
		folder := configure(t, "yarn-site.xml", string(siteOf(settings).XML()))
		if site, err := LoadYARNSite(); err != nil {
			wantSaid(t, err, want, folder)
		} else if got, _ := site.ResourceManagers(); fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, want %s", settings, got, want)
		}
	}
}
