package onnx

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is an encoded protocol buffer. This file holds all that is known of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, values ...message) message {
	for _, v := range values {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
	}
	return m
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, v := range values {
		m = m.bytes(field, message(v))
	}
	return m
}

// Opset 17 is the first with LayerNormalization, and IR version 8 came with it.
const (
	irVersion = 8
	opset     = 17
)

// An elementType is a TensorProto.DataType.
type elementType int

const (
	typeFloat  elementType = 1
	typeInt64  elementType = 7
	typeBool   elementType = 9
	typeDouble elementType = 11
)

func modelProto(graph message, metadata []message) message {
	const fieldIRVersion, fieldProducer, fieldGraph, fieldOpsetImport, fieldMetadata = 1, 2, 7, 8, 14
	const fieldVersion = 2
	return message{}.number(fieldIRVersion, irVersion).text(fieldProducer, "adjoint").bytes(fieldGraph, graph).
		bytes(fieldOpsetImport, message{}.number(fieldVersion, opset)).bytes(fieldMetadata, metadata...)
}

func entryProto(key, value string) message {
	const fieldKey, fieldValue = 1, 2
	return message{}.text(fieldKey, key).text(fieldValue, value)
}

func graphProto(nodes, initializers []message, input message, outputs []message) message {
	const fieldNode, fieldName, fieldInitializer, fieldInput, fieldOutput = 1, 2, 5, 11, 12
	return message{}.bytes(fieldNode, nodes...).text(fieldName, "model").bytes(fieldInitializer, initializers...).
		bytes(fieldInput, input).bytes(fieldOutput, outputs...)
}

func nodeProto(op string, inputs []string, output string, attributes []message) message {
	const fieldInput, fieldOutput, fieldOpType, fieldAttribute = 1, 2, 4, 5
	return message{}.text(fieldInput, inputs...).text(fieldOutput, output).text(fieldOpType, op).bytes(fieldAttribute, attributes...)
}

const fieldAttributeName, fieldAttributeType = 1, 20

func intAttribute(name string, v int) message {
	const fieldInt, kindInt = 3, 2
	return message{}.text(fieldAttributeName, name).number(fieldInt, v).number(fieldAttributeType, kindInt)
}

func floatAttribute(name string, v float64) message {
	const fieldFloat, kindFloat = 2, 1
	m := protowire.AppendTag(message{}.text(fieldAttributeName, name), fieldFloat, protowire.Fixed32Type)
	return message(protowire.AppendFixed32(m, math.Float32bits(float32(v)))).number(fieldAttributeType, kindFloat)
}

func tensorProto(name string, t elementType, values []float64, shape []int) message {
	const fieldDims, fieldDataType, fieldName, fieldRawData = 1, 2, 8, 9
	var m, raw message
	for _, n := range shape {
		m = m.number(fieldDims, n)
	}
	for _, v := range values {
		switch t {
		case typeFloat:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(v)))
		case typeDouble:
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v))
		case typeInt64:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(int64(v)))
		case typeBool:
			raw = append(raw, byte(v))
		}
	}
	return m.number(fieldDataType, int(t)).text(fieldName, name).bytes(fieldRawData, raw)
}

// batchProto is the ValueInfoProto of a tensor with any number of rows of the given shape.
func batchProto(name string, t elementType, row ...int) message {
	const fieldName, fieldType, fieldTensorType, fieldElementType, fieldShape = 1, 2, 1, 1, 2
	const fieldDim, fieldDimValue, fieldDimParam = 1, 1, 2
	shape := message{}.bytes(fieldDim, message{}.text(fieldDimParam, "rows"))
	for _, n := range row {
		shape = shape.bytes(fieldDim, message{}.number(fieldDimValue, n))
	}
	tensor := message{}.number(fieldElementType, int(t)).bytes(fieldShape, shape)
	return message{}.text(fieldName, name).bytes(fieldType, message{}.bytes(fieldTensorType, tensor))
}
