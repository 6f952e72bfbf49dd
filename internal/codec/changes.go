package codec

import "slices"

// Changes names the fields, at any depth, that a schema has gained and lost since an older one.
func (s *Schema) Changes(stored *Schema) (added, dropped []string) {
	now, before := s.fieldPaths("", nil), stored.fieldPaths("", nil)
	missingFrom := func(all, others []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(path string) bool { return slices.Contains(others, path) })
	}
	return missingFrom(now, before), missingFrom(before, now)
}

// fieldPaths lists the fields that have none of their own.
func (s *Schema) fieldPaths(path string, paths []string) []string {
	if s == nil {
		return paths
	}
	if s.Key == nil && s.Elem == nil && s.Fields == nil && path != "" {
		return append(paths, path[1:])
	}
	for _, field := range s.Fields {
		if field.Embedded && field.Type != nil && field.Type.Kind == kindStruct {
			paths = field.Type.fieldPaths(path, paths)
		} else {
			paths = field.Type.fieldPaths(path+"."+field.Name, paths)
		}
	}
	return slices.Compact(s.Elem.fieldPaths(path, s.Key.fieldPaths(path, paths)))
}
