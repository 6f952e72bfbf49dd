package ipc

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// digest is the client's side of DIGEST-MD5 (RFC 2831), with no integrity or privacy layer.
type digest struct{ user, password, uri, cnonce string }

// answer returns the response to a challenge, and the rspauth that the server must send back.
func (d digest) answer(challenge string) (response, proof string, err error) {
	asked := directives(challenge)
	realm, nonce, levels := asked["realm"], asked["nonce"], cmp.Or(asked["qop"], "auth")
	if nonce == "" {
		return "", "", fmt.Errorf("%w: the server's challenge has no nonce", ErrAuthentication)
	} else if !slices.Contains(strings.Fields(strings.ReplaceAll(levels, ",", " ")), "auth") {
		return "", "", fmt.Errorf("%w: the server insists on %s, and Sluice supports only authentication as hadoop.rpc.protection", ErrAuthentication, levels)
	}
	const count = "00000001"
	secret := md5.Sum([]byte(d.user + ":" + realm + ":" + d.password))
	sign := func(method string) string {
		return hexMD5(hexMD5(string(secret[:]), nonce, d.cnonce), nonce, count, d.cnonce, "auth", hexMD5(method, d.uri))
	}
	response = fmt.Sprintf("username=%s,realm=%s,nonce=%s,nc=%s,cnonce=%s,digest-uri=%s,response=%s,qop=auth",
		quote(d.user), quote(realm), quote(nonce), count, quote(d.cnonce), quote(d.uri), sign("AUTHENTICATE"))
	if asked["charset"] != "" {
		response = "charset=utf-8," + response
	}
	return response, sign(""), nil
}

func hexMD5(parts ...string) string {
	sum := md5.Sum([]byte(strings.Join(parts, ":")))
	return hex.EncodeToString(sum[:])
}

func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

// directives reads name=value,name="value". It leaves out one whose quotation does not end.
func directives(text string) map[string]string {
	all := map[string]string{}
	var directive []byte
	quoted := false
	text += ","
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			quoted = !quoted
		case quoted && b == '\\' && i+1 < len(text):
			i++
			directive = append(directive, text[i])
		case !quoted && b == ',':
			name, value, _ := strings.Cut(string(directive), "=")
			all[strings.ToLower(name)], directive = value, directive[:0]
		case quoted || b > ' ':
			directive = append(directive, b)
		}
	}
	return all
}
