package published;

import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.node.*;
import com.fasterxml.jackson.databind.ser.*;
import com.fasterxml.jackson.databind.ser.impl.UnknownSerializer;
import com.fasterxml.jackson.databind.ser.std.BeanSerializerBase;
import java.io.IOException;
import java.lang.reflect.*;
import java.math.BigDecimal;
import java.util.*;

/** A value as reflection shows it: a tree of classes, with "text", "items", "entries" or "fields". */
final class Dump {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final ObjectMapper PLAIN = new ObjectMapper();
  private static final int MAX_DEPTH = 40;

  /** The libraries' classes that were met. */
  final Set<String> classes = new TreeSet<>();
  /** If not null, the tree also says what this mapper makes of each object. */
  private final ObjectMapper mapper;

  Dump(ObjectMapper mapper) {
    this.mapper = mapper;
  }

  static JsonNode of(Object value) throws Exception {
    return new Dump(null).tree(value, 0);
  }

  /** By name, with "super." in front for each field that hides one. */
  static Map<String, Field> fields(Class<?> type) {
    Map<String, Field> all = new LinkedHashMap<>();
    for (; type != null && !isJdk(type); type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.isSynthetic() || (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) != 0) continue;
        String name = field.getName();
        while (all.containsKey(name)) name = "super." + name;
        field.setAccessible(true);
        all.put(name, field);
      }
    }
    return all;
  }

  private static boolean isJdk(Class<?> type) {
    return type.getName().startsWith("java.");
  }

  JsonNode tree(Object value, int depth) throws Exception {
    if (value == null) return NODES.nullNode();
    if (depth > MAX_DEPTH) throw new IOException("it has a cycle");
    Class<?> type = value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
    ObjectNode node = NODES.objectNode().put("class", type.getName());
    if (!isJdk(type) && !type.isArray()) classes.add(type.getName());
    if (mapper != null && !isJdk(type) && !type.isArray() && !(value instanceof Map || value instanceof Collection)
        && !(serializer(value) instanceof BeanSerializerBase) && !(serializer(value) instanceof UnknownSerializer)) {
      node.set("written", PLAIN.valueToTree(value));
    }
    if (value instanceof Map<?, ?> map) {
      List<JsonNode> entries = new ArrayList<>();
      for (var entry : map.entrySet()) {
        entries.add(NODES.arrayNode().add(tree(entry.getKey(), depth + 1)).add(tree(entry.getValue(), depth + 1)));
      }
      if (!(map instanceof LinkedHashMap)) entries.sort(Comparator.comparing(JsonNode::toString));
      node.putArray("entries").addAll(entries);
    } else if (value instanceof Collection<?> || (type.isArray() && type != byte[].class)) {
      List<JsonNode> items = new ArrayList<>();
      Object array = value instanceof Collection<?> collection ? collection.toArray() : value;
      for (int i = 0; i < Array.getLength(array); i++) items.add(tree(Array.get(array, i), depth + 1));
      boolean isUnordered = value instanceof Set && !(value instanceof LinkedHashSet);
      if (isUnordered) items.sort(Comparator.comparing(JsonNode::toString));
      node.put("unordered", isUnordered).putArray("items").addAll(items);
    } else if (value instanceof Optional<?> optional) {
      ArrayNode items = node.putArray("items");
      if (optional.isPresent()) items.add(tree(optional.get(), depth + 1));
    } else if (text(value) != null) {
      node.put("text", text(value));
    } else {
      ObjectNode fields = node.putObject("fields");
      for (var field : fields(type).entrySet()) fields.set(field.getKey(), tree(field.getValue().get(value), depth + 1));
      if (mapper != null) addProperties(node, value, depth);
    }
    return node;
  }

  /** Null for an object that has fields instead. */
  private static String text(Object value) {
    if (value instanceof Enum<?> constant) return constant.name();
    if (value instanceof Date date) return String.valueOf(date.getTime());
    if (value instanceof Calendar calendar) return String.valueOf(calendar.getTimeInMillis());
    if (value instanceof byte[] bytes) return Base64.getEncoder().encodeToString(bytes);
    if (value instanceof BigDecimal decimal) return decimal.toPlainString();
    return isJdk(value.getClass()) && value.getClass() != Object.class ? value.toString() : null;
  }

  private Object serializer(Object value) throws IOException {
    return mapper.getSerializerProviderInstance().findValueSerializer(value.getClass());
  }

  /** Each JSON property with its value, and with the field that has its implicit name. */
  private void addProperties(ObjectNode node, Object value, int depth) throws Exception {
    if (!(serializer(value) instanceof BeanSerializerBase bean)) return;
    ObjectNode properties = node.putObject("properties");
    Map<String, String> implicit = new HashMap<>();
    BeanDescription description = mapper.getSerializationConfig().introspect(mapper.constructType(value.getClass()));
    description.findProperties().forEach(property -> implicit.put(property.getName(), property.getInternalName()));
    if (description.findAnyGetter() != null && description.findAnyGetter().getValue(value) instanceof Map<?, ?> others) {
      for (var other : others.entrySet()) properties.putObject((String) other.getKey()).set("value", tree(other.getValue(), depth + 1));
    }
    for (Iterator<PropertyWriter> all = bean.properties(); all.hasNext(); ) {
      if (!(all.next() instanceof BeanPropertyWriter writer) || writer instanceof AnyGetterWriter) continue;
      ObjectNode property = properties.putObject(writer.getName()).put("field", implicit.get(writer.getName()));
      // A field is in the tree already.
      if (writer.getMember().getMember() instanceof Method) property.set("value", tree(writer.get(value), depth + 1));
      else property.put("field", writer.getMember().getName());
    }
  }
}
