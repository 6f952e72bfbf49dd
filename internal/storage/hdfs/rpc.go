package hdfs

import (
	"errors"
	"reflect"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

type executor interface {
	Execute(method string, request, response proto.Message) error
}

// rpc makes the NameNode's calls that the library does not export, over the library's own connection.
type rpc struct{ connection executor }

var errLibrary = remote.Refuse(errors.New("this program was built with a github.com/colinmarc/hdfs/v2 that does not fit Sluice: require v2.9.0"))

func rpcOf(client *hdfs.Client) (rpc, error) {
	field := reflect.ValueOf(client).Elem().FieldByName("namenode")
	if field.Kind() != reflect.Pointer {
		return rpc{}, errLibrary
	}
	connection, ok := reflect.TypeAssert[executor](reflect.NewAt(field.Type().Elem(), field.UnsafePointer()))
	if !ok {
		return rpc{}, errLibrary
	}
	return rpc{connection}, nil
}

// fields are those of a request, by their names in ClientNamenodeProtocol.proto.
type fields map[protoreflect.Name]any

func (r rpc) call(method string, values fields) (message, error) {
	name := "hadoop.hdfs." + strings.ToUpper(method[:1]) + method[1:]
	requestType, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(name + "RequestProto"))
	responseType, other := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(name + "ResponseProto"))
	if err != nil || other != nil {
		return message{}, errLibrary
	}
	request, response := message{requestType.New()}, message{responseType.New()}
	for name, value := range values {
		if items, repeated := value.([]message); repeated {
			for _, item := range items {
				request.Mutable(request.field(name)).List().Append(protoreflect.ValueOfMessage(item.Message))
			}
		} else {
			request.Set(request.field(name), protoreflect.ValueOf(value))
		}
	}
	return response, r.connection.Execute(method, request.Interface(), response.Interface())
}

// message is one whose Go type is internal to the library.
type message struct{ protoreflect.Message }

func (m message) field(name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}

func (m message) value(name protoreflect.Name) protoreflect.Value { return m.Get(m.field(name)) }

func (m message) child(name protoreflect.Name) message { return message{m.value(name).Message()} }

func (m message) children(name protoreflect.Name) []message {
	list := m.value(name).List()
	items := make([]message, list.Len())
	for i := range items {
		items[i] = message{list.Get(i).Message()}
	}
	return items
}
