package dev.weft.contracts.schema;

/** A record of a request with rules that relate one field to another. */
public interface CrossChecked {
    /**
     * Throws {@link InvalidRequestException} if such a rule is broken. It is not called for stored records, which may date
     * from before a rule.
     *
     * @param given the object that the record was read from
     * @return this record, or a copy with the values that follow from other fields
     */
    CrossChecked crossCheck(JsonField given);
}
