package report

import "slices"

// groupBy keeps the order of the items, within groups and among them.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func collect[T, U any](items []T, of func(T) U) []U {
	values := make([]U, len(items))
	for i, item := range items {
		values[i] = of(item)
	}
	return values
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// distinct keeps the first of each value.
func distinct[T comparable](items []T) []T {
	return collect(groupBy(items, func(item T) T { return item }), func(group []T) T { return group[0] })
}

func varies[T any, K comparable](items []T, key func(T) K) bool {
	return slices.ContainsFunc(items, func(item T) bool { return key(item) != key(items[0]) })
}

func sorted(texts []string) []string {
	return slices.SortedFunc(slices.Values(distinct(texts)), compareValues)
}
