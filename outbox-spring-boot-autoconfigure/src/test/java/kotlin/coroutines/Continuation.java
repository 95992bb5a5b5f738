package kotlin.coroutines;

/** A test double. Kotlin's own library on the class path would change Spring's behaviour in every test. */
public interface Continuation<T> {}
